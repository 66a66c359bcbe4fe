// A picture that is dropped, pasted or chosen, to ask about or to search by.
"use strict";

const uploadNames = new Map();

const askAbout = (id) => link("ask", { picture: id });

// `addressOf(id)` is where to go with it.
function upload(file, addressOf) {
  say({ text: `Reading ${file.name}…` });
  return perform(async () => {
    const { id, name } = await call(`pictures?${new URLSearchParams({ name: file.name })}`, file);
    uploadNames.set(id, name);
    go(addressOf(id));
  });
}

// The title of a work, or the name of an upload.
const pictureName = (id) =>
  workWith(id) === undefined ? (uploadNames.get(id) ?? "Your picture") : captionOf(workWith(id))[0];

function uploadButton(label, addressOf, className = "button") {
  const onchange = async ({ target }) => {
    if (target.files.length) await upload(target.files[0], addressOf);
    target.value = "";
  };
  return html(
    "label",
    { class: `${className} upload` },
    label,
    html("input", { type: "file", accept: "image/*,.heic,.heif,.tif,.tiff,.jp2", onchange }),
  );
}

function receive(event, transfer) {
  document.body.classList.remove("dropping");
  if (!transfer?.files.length || !data) return;
  event.preventDefault();
  upload(transfer.files[0], askAbout);
}

addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dropping"));
addEventListener("drop", (event) => receive(event, event.dataTransfer));
// A spreadsheet's cell is copied both as text and as a picture of itself.
addEventListener(
  "paste",
  (event) =>
    (event.target.matches?.("input, textarea") && event.clipboardData.types.includes("text/plain")) ||
    receive(event, event.clipboardData),
);
