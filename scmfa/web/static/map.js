// The map view: the wall, with search, and colours and filters by label.
"use strict";

const LABEL_COLORS = [
  [230, 159, 0], [86, 180, 233], [0, 168, 120], [213, 94, 60], [204, 121, 167], [236, 222, 80], [70, 110, 215],
  [150, 205, 110], [150, 95, 205], [70, 205, 200], [200, 45, 85], [245, 185, 165], [150, 120, 60],
];
const MOST_FILTER_LABELS = 2000;
let wall;

function labelColor(code) {
  // Past the fixed colours, steps of the golden angle keep successive hues apart.
  const wave = (phase) => Math.round(135 + 20 * (code % 3) + 78 * Math.cos(2.39996 * code + phase));
  return LABEL_COLORS[code] ?? [wave(0), wave(2.094), wave(4.189)];
}

// Search ignores case, accents and underscores.
const searchable = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("_", " ").toLowerCase();

function showOnMap(work) {
  location.hash = "map";
  showView();
  wall.goTo(work);
}

function buildMap(section) {
  const columns = REPORT.columns.filter((column) => column.names.length <= MOST_FILTER_LABELS);
  const picked = new Map(columns.map((column) => [column, new Set()]));
  const everything = REPORT.files.map((_, work) => work);
  let texts;

  const search = html("input", { type: "search", id: "search", placeholder: "Search by name", "aria-label": "Search by name", oninput: update });
  const chooser = html(
    "select",
    { id: "column", "aria-label": "Label", onchange: listLabels },
    columns.map((column) => html("option", {}, capital(column.name))),
  );
  const colored = html("input", { type: "checkbox", id: "colored", onchange: update });
  const legend = html("div", { class: "legend", role: "group", "aria-label": "Filter by label" });
  const status = html("span", { id: "matches", role: "status" });
  const clear = html("button", { class: "quiet", onclick: reset }, "Clear");
  const results = html("div", { id: "results" });
  const pointed = html("p", { class: "pointed", "aria-live": "polite" });
  const canvas = html("canvas", {
    tabindex: 0,
    role: "application",
    "aria-label": "Map of the collection. Arrow keys move, plus and minus zoom, Enter opens a work.",
  });
  const control = (label, sign, onclick) => html("button", { "aria-label": label, title: label, onclick }, sign);

  function listLabels() {
    const column = columns[chooser.selectedIndex];
    const sizes = column?.names.map(() => 0);
    for (const code of column?.codes ?? []) if (code >= 0) sizes[code]++;
    const entry = (name, code) => {
      const toggle = () => {
        if (!picked.get(column).delete(code)) picked.get(column).add(code);
        update();
      };
      const box = html("input", { type: "checkbox", style: `--color:rgb(${labelColor(code)})`, onchange: toggle });
      box.checked = picked.get(column).has(code);
      return html("label", {}, box, html("span", {}, name), html("small", {}, `${sizes[code]}`));
    };
    replace(legend, column?.names.map(entry));
    update();
  }

  function reset() {
    search.value = "";
    for (const codes of picked.values()) codes.clear();
    listLabels();
    search.focus();
  }

  function update() {
    const words = searchable(search.value).split(/\s+/).filter(Boolean);
    const filters = [...picked].filter(([, codes]) => codes.size);
    if (words.length) {
      texts ??= REPORT.files.map((file, work) => searchable([file, ...REPORT.columns.map((c) => labelOf(c, work))].join(" ")));
    }
    const lit = everything.map(
      (work) =>
        filters.every(([column, codes]) => codes.has(column.codes[work])) &&
        words.every((word) => texts[work].includes(word)),
    );
    const matches = everything.filter((work) => lit[work]);
    const narrowed = words.length + filters.length > 0;
    const codes = colored.checked ? columns[chooser.selectedIndex].codes : undefined;
    wall.paint(
      (work) => lit[work],
      (work) => codes && (codes[work] < 0 ? undefined : labelColor(codes[work])),
    );
    status.textContent = narrowed ? `${matches.length.toLocaleString("en")} of ${counted(lit.length, "work")}` : "";
    clear.hidden = !narrowed;
    section.classList.toggle("narrowed", narrowed);
    replace(results, narrowed && gallery(matches));
  }

  replace(
    section,
    html(
      "div",
      { class: "wall", style: `background:rgb(${REPORT.wall.background})` },
      canvas,
      pointed,
      html(
        "div",
        { class: "zoom" },
        control("Zoom in", "+", () => wall.zoom(1.8)),
        control("Zoom out", "−", () => wall.zoom(1 / 1.8)),
        control("Show everything", "□", () => wall.fit()),
      ),
    ),
    html(
      "aside",
      {},
      search,
      html("div", { class: "row tally" }, status, clear),
      results,
      columns.length && [html("div", { class: "row" }, chooser, html("label", {}, colored, "Colour the map")), legend],
      note("Works that look alike hang together. Drag to move, scroll or pinch to zoom, and click a work to open it."),
    ),
  );
  wall = new Wall(canvas, (work) => {
    replace(pointed, work !== undefined && [captionOf(work), html("small", {}, REPORT.files[work])]);
  });
  listLabels();
}

addView("map", "Map", buildMap);
