// A picture that is dropped, pasted or chosen. On the Explore view it is searched for, and elsewhere asked about.
"use strict";

const uploadNames = new Map();

function upload(file) {
  const searching = address().view === "explore";
  say({ text: `Reading ${file.name}…` });
  return perform(async () => {
    const { id, name } = await call(`pictures?${new URLSearchParams({ name: file.name })}`, file);
    uploadNames.set(id, name);
    go(searching ? refiltered({ like: id, region: undefined, work: undefined }) : link("ask", { picture: id }));
  });
}

// The title of a work, or the name of an upload.
const pictureName = (id) =>
  workWith(id) === undefined ? (uploadNames.get(id) ?? "Your picture") : captionOf(workWith(id))[0];

function uploadButton(label, className = "button") {
  const onchange = async ({ target }) => {
    if (target.files.length) await upload(target.files[0]);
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
  upload(transfer.files[0]);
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
