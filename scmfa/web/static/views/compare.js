// Two pictures side by side. A side that has none offers works to choose from.
"use strict";

const viewers = { a: new Viewer(), b: new Viewer() };
const OTHER_SIDE = { a: "b", b: "a" };

// In the app, an id that is no work's is an upload's.
const isShown = (side) => param(side) && (LIVE || workWith(param(side)) !== undefined);

function comparedSide(side) {
  const [viewer, work] = [viewers[side], workWith(param(side))];
  const [name, ...byline] = work === undefined ? ["Your picture"] : captionOf(work);
  viewer.show(param(side));
  viewer.partner = !param("apart") && isShown(OTHER_SIDE[side]) && viewers[OTHER_SIDE[side]];
  return html(
    "div",
    { key: `shown ${side}`, class: "side" },
    viewer.view(viewer.failed && html("p", { class: "pointed" }, "This picture cannot be shown.")),
    html("h2", {}, name),
    note(byline.join(" · ")),
    actions(
      work !== undefined && quiet("Details", here({ work: param(side) })),
      quiet("Choose another", here({ [side]: undefined })),
    ),
  );
}

function choosingSide(side) {
  const similar = !param("q") && data.similar?.[workWith(param(OTHER_SIDE[side]))];
  const works = similar?.length ? similar : search(param("q"), allWorks()).found;
  const choice = (work) => {
    const tile = thumbnail(work);
    return { ...tile, attributes: { ...tile.attributes, href: here({ [side]: idOf(work), q: undefined }) } };
  };
  return html(
    "div",
    { key: `choosing ${side}`, class: "side choosing" },
    html("h2", {}, "Compare with"),
    searchBox("q", "Search the catalogue"),
    works === similar && html("h3", {}, "Similar works"),
    gallery(`compare ${param("q")}`, works, choice),
  );
}

function drawCompare() {
  const together = {
    type: "checkbox",
    checked: !param("apart"),
    onchange: () => go(here({ apart: param("apart") ? "" : "on" })),
  };
  return [
    html(
      "div",
      { class: "row" },
      note("Drag to move, and scroll or pinch to zoom. ", !LIVE && "A report holds only small copies of the pictures."),
      html("label", {}, html("input", together), "Move both together"),
    ),
    html(
      "div",
      { class: "sides" },
      ["a", "b"].map((side) => (isShown(side) ? comparedSide(side) : choosingSide(side))),
    ),
  ];
}

addView("compare", { title: "Compare", under: "explore", draw: drawCompare });
