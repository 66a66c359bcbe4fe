// Narrowing the collection by text, labels and years. The address names a ticked label as in.COLUMN=LABEL.
"use strict";

const LABEL_COLORS = [
  [230, 159, 0],
  [86, 180, 233],
  [0, 168, 120],
  [213, 94, 60],
  [204, 121, 167],
  [236, 222, 80],
  [70, 110, 215],
  [150, 205, 110],
  [150, 95, 205],
  [70, 205, 200],
  [200, 45, 85],
  [245, 185, 165],
  [150, 120, 60],
];
const MOST_FILTER_LABELS = 2000;
const TICKED = "in.";
let focusedLabel;

function labelColor(code) {
  // Past the fixed colours, steps of the golden angle keep successive hues apart.
  const wave = (phase) => Math.round(135 + 20 * (code % 3) + 78 * Math.cos(2.39996 * code + phase));
  return LABEL_COLORS[code] ?? [wave(0), wave(2.094), wave(4.189)];
}

const isFilter = (name) => name.startsWith(TICKED) || ["q", "partial", "from", "to"].includes(name);
const activeFilters = () => [...address().params].filter(([name]) => isFilter(name));
const refiltered = (choices) => here({ ...choices, at: undefined });

const filteredBy = memo((query) => {
  const chosen = new URLSearchParams(query);
  let works = allWorks();
  for (const name of new Set(chosen.keys())) {
    if (!name.startsWith(TICKED)) continue;
    const [column, labels] = [columnNamed(name.slice(TICKED.length)), new Set(chosen.getAll(name))];
    works = works.filter((work) => labels.has(labelOf(column, work)));
  }
  // As with --where, a work passes if every year that its date allows does.
  if (chosen.has("from")) works = works.filter((work) => data.years[work]?.[0] >= Number(chosen.get("from")));
  if (chosen.has("to")) works = works.filter((work) => data.years[work]?.[1] <= Number(chosen.get("to")));
  const { found, partial } = search(chosen.get("q"), works);
  return chosen.has("partial") ? { found: [...found, ...partial], partial: [] } : { found, partial };
});
const filteredWorks = () => filteredBy(`${new URLSearchParams(activeFilters())}`);

function chip(label, without, ...before) {
  const remove = html("a", { href: refiltered(without), "aria-label": `Remove ${label}`, title: "Remove" }, "×");
  return html("li", { class: "chip" }, before, html("span", {}, label), remove);
}

// Every filter but the text, which stands in its box.
function filterChips() {
  return activeFilters().map(([name, value]) => {
    if (name === "from" || name === "to")
      return chip(`${name === "from" ? "From" : "Until"} ${value}`, { [name]: undefined });
    const label = `${columnTitle(name.slice(TICKED.length))}: ${value}`;
    return name.startsWith(TICKED) && chip(label, { [name]: toggled(params(name), value) });
  });
}

const yearRange = memo(() =>
  data.years
    .filter(Boolean)
    .reduce((all, [first, last]) => [Math.min(all[0] ?? first, first), Math.max(all[1] ?? last, last)], []),
);

function yearFilter() {
  const box = (name, label, year) =>
    searchBox(name, label, { type: "number", placeholder: year, inputmode: "numeric" });
  const [first, last] = yearRange();
  return (
    first !== undefined &&
    html(
      "div",
      { class: "years" },
      "Years",
      box("from", "From the year", first),
      "to",
      box("to", "Until the year", last),
    )
  );
}

const filterColumns = () =>
  data.columns.filter(
    (column) => column.names.length <= MOST_FILTER_LABELS && !["title", "accession"].includes(column.part),
  );

function legendColumn() {
  const named = (name) => filterColumns().find((column) => column.name === name);
  return named(param("by")) ?? named("artist") ?? filterColumns()[0];
}

// The list is one stop for Tab. Arrows, Home, End and a first letter move within it.
function moveInLegend(event) {
  const boxes = [...event.currentTarget.querySelectorAll("input")];
  const place = boxes.indexOf(event.target);
  const letter = event.key.length === 1 && !event.ctrlKey && !event.metaKey && wordsOf(event.key)[0];
  const begins = (box) => wordsOf(box.dataset.label)[0]?.startsWith(letter);
  const steps = { ArrowDown: place + 1, ArrowUp: place - 1, Home: 0, End: boxes.length - 1 };
  const next = letter ? (boxes.slice(place + 1).find(begins) ?? boxes.find(begins)) : boxes[steps[event.key]];
  if (!next) return;
  event.preventDefault();
  next.focus();
}

function labelFilter(onWall) {
  const column = legendColumn();
  if (!column) return undefined;
  const [name, labels] = [TICKED + column.name, worksByLabel(column)];
  const ticked = params(name);
  const stop = [focusedLabel, ...ticked].find((label) => labels.has(label)) ?? labels.keys().next().value;
  const entry = ([label, works]) =>
    html(
      "label",
      { key: label, title: label },
      html("input", {
        type: "checkbox",
        style: `--color:rgb(${labelColor(column.codes[works[0]])})`,
        checked: ticked.includes(label),
        tabindex: label === stop ? 0 : -1,
        "data-label": label,
        onfocus: () => render((focusedLabel = label)),
        onchange: () => go(refiltered({ [name]: toggled(ticked, label) })),
      }),
      html("span", {}, label),
      html("small", {}, number(works.length)),
    );
  const columns = filterColumns().map((each) => [each.name, columnTitle(each.name)]);
  const colored = {
    type: "checkbox",
    checked: param("colour"),
    onchange: () => go(here({ colour: param("colour") ? "" : "on" })),
  };
  return [
    html(
      "div",
      { class: "row" },
      select("Filter by", columns, column.name, (by) => go(here({ by }))),
      onWall && html("label", {}, html("input", colored), "Colour the map"),
    ),
    html(
      "div",
      {
        ...scroller(`legend ${name}`),
        class: "legend",
        role: "group",
        "aria-label": "Labels. Arrow keys move, Space ticks.",
        onkeydown: moveInLegend,
      },
      [...labels].map(entry),
    ),
  ];
}
