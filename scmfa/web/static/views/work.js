// The panel of the work that the address names: its record, the models' answers, its palette, and similar works.
"use strict";

const workPanel = document.getElementById("work");
const closeWork = () => go(here({ work: undefined }));
let pressedOutside = false;

// A palette is stored as eight hex digits a colour: red, green, blue and its share of the picture.
function paletteStrip(palette) {
  const colors = palette.match(/.{8}/g).map((code) => [`#${code.slice(0, 6)}`, parseInt(code.slice(6), 16) / 255]);
  const names = colors.map(([color, share]) => `${color}, ${percent(share)}`);
  const swatch = ([color, share], place) =>
    html("span", { style: `background:${color};flex-grow:${100 * share}`, title: names[place] });
  return html(
    "div",
    { class: "palette", role: "img", "aria-label": `Palette: ${names.join("; ")}` },
    colors.map(swatch),
  );
}

function recordList(work) {
  const entry = (name, value) => value && [html("dt", {}, name), html("dd", {}, value)];
  const cell = (column) => {
    const label = labelOf(column, work);
    if (column === painterColumn() && label) return html("a", { href: link("painters", { name: label }) }, label);
    return column.name === "artist" ? data.painters[work] : label;
  };
  const columns = data.columns.filter((column) => column.part !== "title");
  return html(
    "dl",
    {},
    columns.map((column) => entry(columnTitle(column.name), cell(column))),
    entry("File", data.files[work]),
  );
}

function workArticle(work) {
  const [id, [name, ...byline]] = [idOf(work), captionOf(work)];
  const similar = data.similar?.[work] ?? [];
  const toTop = (article) => {
    workPanel.scrollTop = 0;
    article.querySelector(".close").focus();
  };
  return html(
    "article",
    { key: id, mounted: toTop },
    button("×", closeWork, { class: "close", "aria-label": "Close" }),
    html(
      "figure",
      {},
      html(
        "div",
        {},
        picture(pictureUrl(id, { size: 1200 }), name, { "data-file": data.files[work] }),
        data.palettes && paletteStrip(data.palettes[work]),
      ),
    ),
    html(
      "div",
      { class: "facts" },
      html("h2", { id: "work-name" }, name),
      note(byline.join(" · ")),
      recordList(work),
      data.answers?.map((answers) => answerPart(storedAnswer(answers, work))),
      actions(mapLink(work), compareLink(id, undefined, "Zoom and compare"), LIVE && workLinks(id)),
      LIVE && workForms(work),
    ),
    similar.length &&
      html(
        "div",
        { class: "similar" },
        html("h3", {}, "Similar works"),
        gallery("similar", similar, (other) => withActions(other, compareLink(id, idOf(other)))),
      ),
  );
}

// Returns the open work's name, if one is open.
function drawWorkPanel() {
  const work = workWith(param("work"));
  const gone =
    param("work") &&
    html(
      "div",
      { class: "facts" },
      html("h2", { id: "work-name" }, "No such work"),
      note("It is not in this collection now."),
      actions(button("Close", closeWork)),
    );
  patch(workPanel, [work === undefined ? gone : workArticle(work), LIVE && param("work") && messagePart()]);
  if (!param("work")) workPanel.close();
  else if (!workPanel.open) workPanel.showModal();
  return work === undefined ? undefined : captionOf(work)[0];
}

// The article fills the dialog, so an event that reaches the dialog itself fell on the backdrop.
// A drag that only ends there, or the second half of the double click that opened it, does not close it.
workPanel.addEventListener("pointerdown", (event) => (pressedOutside = event.target === workPanel));
workPanel.addEventListener(
  "click",
  (event) => pressedOutside && event.target === workPanel && event.detail < 2 && closeWork(),
);
workPanel.addEventListener("cancel", closeWork);
// A browser may close it with no "cancel" first.
workPanel.addEventListener("close", () => !workPanel.open && param("work") && closeWork());
