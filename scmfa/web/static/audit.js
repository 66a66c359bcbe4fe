// The audit view: labels that a model doubts, and pictures that the collection holds more than once.
"use strict";

const SHOWN_COPIES = 6;

function doubtCard({ work, task, label, suggested, probability }) {
  return html(
    "div",
    { class: "doubt" },
    thumbnail(work),
    html("p", {}, html("small", {}, `${capital(task)} in the catalogue`), label),
    html("p", { class: "suggested" }, html("small", {}, `Suggested, at ${percent(probability)}`), suggested),
  );
}

function copiesCard(works) {
  const labels = new Set(works.map((work) => labelOf(REPORT.columns[0], work)).filter(Boolean));
  return html(
    "div",
    { class: "copies" },
    html("div", { class: "pair" }, works.slice(0, SHOWN_COPIES).map((work) => thumbnail(work, fileName(work)))),
    works.length > SHOWN_COPIES && note(`and ${works.length - SHOWN_COPIES} more`),
    labels.size > 1 && html("p", { class: "suggested" }, `Filed under ${[...labels].join(" and ")}`),
  );
}

function buildAudit(section) {
  const { doubtful, duplicates } = REPORT.audit;
  replace(
    section,
    doubtful.length && [
      html("h2", {}, counted(doubtful.length, "doubtful label")),
      note("A model that had not seen the work's label prefers another. That is a reason to look again, not a verdict."),
      paged("cards doubts", doubtful, doubtCard),
    ],
    duplicates.length && [
      html("h2", {}, `${counted(duplicates.length, "picture")} held more than once`),
      note("The same picture in several files, perhaps resized or recompressed."),
      paged("cards", duplicates, copiesCard),
    ],
  );
}

if (REPORT.audit.doubtful.length + REPORT.audit.duplicates.length) addView("audit", "Audit", buildAudit);
