// The audit's cards. Each holds all that is needed to judge its entry, and in the app the means to settle it.
"use strict";

const COPIES_AT_FIRST = 6;

function card(key, work, ...children) {
  return html(
    "article",
    { key, class: "card" },
    html(
      "div",
      {},
      thumbnail(work),
      (data.titles[work] ?? data.accessions[work]) && html("small", { class: "file" }, fileName(work)),
    ),
    html("div", {}, children),
  );
}

// A label with how likely the model finds it, and other works that have it.
function opinion(work, task, heading, label, probability, className) {
  return html(
    "div",
    { class: joined(["opinion", className], " ") },
    html("p", {}, html("small", {}, heading), label, html("b", {}, ` ${chance(probability)}`)),
    strip(typicalWorks(task, label).filter((other) => other !== work)),
  );
}

const warningsOf = (task, work) => answersOf(task)?.warnings[work]?.map(warning);

function doubtCard(doubt) {
  const { work, task, label, suggested } = doubt;
  return card(
    `${idOf(work)} ${task}`,
    work,
    opinion(work, task, `${columnTitle(task)} in the catalogue`, label, doubt.label_probability),
    opinion(work, task, "Closest to", suggested, doubt.probability, "suggested"),
    warningsOf(task, work),
    LIVE && labelDecisions("doubt", doubt),
  );
}

function suggestionCard(suggestion) {
  const { work, task, suggested } = suggestion;
  const [best, ...others] = candidatesOf(answersOf(task), work);
  return card(
    `${idOf(work)} ${task}`,
    work,
    opinion(work, task, `${columnTitle(task)}: closest to`, suggested, best.probability, "suggested"),
    note("Then ", others.map(({ label, probability }) => `${label} ${chance(probability)}`).join(", ")),
    warningsOf(task, work),
    LIVE && labelDecisions("suggestion", suggestion),
  );
}

function dateCard(entry) {
  return card(
    idOf(entry.work),
    entry.work,
    html("p", { class: "opinion" }, html("small", {}, "Date in the catalogue"), data.dates[entry.work]),
    warning(entry.reason),
    LIVE && dateDecisions(entry),
  );
}

// The columns in which these works differ, each with its labels.
function disagreements(works) {
  const labelsIn = (column) =>
    [...new Set(works.map((work) => labelOf(column, work)).filter(Boolean))].sort(alphabetical);
  return data.columns.map((column) => ({ column, labels: labelsIn(column) })).filter(({ labels }) => labels.length > 1);
}

function copiesCard(entry) {
  const [{ works }, key] = [entry, entry.works.map(idOf).join(" ")];
  const differing = disagreements(works);
  // Numbers, descriptions and the like differ between any two rows, so they are only named.
  const isLabel = ({ column }) =>
    ["artist", "style"].includes(column.name) || column.part === "date" || 2 * column.names.length <= data.files.length;
  const [conflicts, others] = [differing.filter(isLabel), differing.filter((each) => !isLabel(each))];
  const labelled = conflicts.filter(({ column }) => !column.part && column.name !== "artist");
  const tile = (work) =>
    thumbnail(
      work,
      [...new Set([...captionOf(work), fileName(work), ...labelled.map(({ column }) => labelOf(column, work))])].filter(
        Boolean,
      ),
    );
  const conflict = ({ column, labels }) =>
    html("p", { class: "conflict" }, html("small", {}, `${columnTitle(column.name)} differs`), labels.join(" / "));
  return html(
    "article",
    { key, class: "card copies" },
    paged(`copies ${key}`, "pair", works, tile, COPIES_AT_FIRST),
    conflicts.map(conflict),
    others.length &&
      note(`Their rows also differ in: ${others.map(({ column }) => columnTitle(column.name)).join(", ")}.`),
    LIVE ? copiesDecisions(entry, differing) : actions(compareLink(idOf(works[0]), idOf(works[1]))),
  );
}
