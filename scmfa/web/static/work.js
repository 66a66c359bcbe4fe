// One work: its labels, each model's answer, its palette, and the works that look most like it.
"use strict";

function openWork(work) {
  const dialog = document.getElementById("work");
  const labels = REPORT.columns.filter((column) => labelOf(column, work) !== undefined);
  const close = html("button", { class: "close", "aria-label": "Close", onclick: () => dialog.close() }, "×");
  const locate = () => {
    dialog.close();
    showOnMap(work);
  };
  const similar = REPORT.similar[work];
  replace(
    dialog,
    html(
      "article",
      {},
      close,
      html("figure", {}, html("img", { src: pictureFile(work), alt: REPORT.files[work] }), paletteStrip(work)),
      html(
        "div",
        { class: "facts" },
        html("h2", { id: "work-name" }, captionOf(work)),
        note(REPORT.files[work]),
        html("dl", {}, labels.map((c) => [html("dt", {}, capital(c.name)), html("dd", {}, labelOf(c, work))])),
        REPORT.answers.map((answers) => attribution(answers, work)),
        html("button", { class: "quiet", onclick: locate }, "Show on the map"),
      ),
      similar.length && html("div", { class: "similar" }, html("h3", {}, "Similar works"), gallery(similar)),
    ),
  );
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
  close.focus();
}

// A palette is stored as eight hex digits a colour: red, green, blue and its share of the picture.
function paletteStrip(work) {
  const swatches = REPORT.palettes[work].match(/.{8}/g).map((code) => {
    const color = `#${code.slice(0, 6)}`;
    const share = parseInt(code.slice(6), 16) / 255;
    return html("span", { style: `background:${color};flex-grow:${100 * share}`, title: `${color}, ${percent(share)}` });
  });
  const description = `Palette: ${swatches.map((swatch) => swatch.title).join("; ")}`;
  return html("div", { class: "palette", role: "img", "aria-label": description }, swatches);
}

function attribution(answers, work) {
  const catalogued = labelOf(columnNamed(answers.task), work);
  const candidates = answers.candidates[work].map((label, rank) => {
    const chance = answers.percents[work][rank];
    const name = answers.classes[label];
    return html(
      "li",
      { style: `--share:${chance}%`, class: name === catalogued ? "catalogued" : undefined },
      html("span", {}, name),
      html("span", {}, chance < 1 ? "<1%" : chance > 99 ? ">99%" : `${chance}%`),
    );
  });
  const warnings = [answers.outdated, answers.warnings[work]].filter(Boolean);
  const agrees = answers.classes[answers.candidates[work][0]] === catalogued;
  return html(
    "div",
    { class: warnings.length ? "attribution doubted" : "attribution" },
    html("h3", {}, `${capital(answers.task)}, according to the model`),
    warnings.map(warning),
    html("ol", {}, candidates),
    note(
      catalogued !== undefined && (agrees ? "Agrees with the catalogue. " : "Differs from the catalogue. "),
      answers.held_out[work] && "The model learned from this picture, so this is its held-out answer.",
    ),
  );
}

// The article fills the dialog, so a click that reaches the dialog itself fell on the backdrop.
document.getElementById("work").addEventListener("click", (event) => {
  if (event.target === event.currentTarget) event.currentTarget.close();
});
