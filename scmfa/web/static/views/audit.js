// The audit: doubted labels and dates, copies, and suggestions for unlabelled works. In the app it is where to curate.
"use strict";

// Copies that are filed under different painters come first.
const paintersAmong = ({ works }) => new Set(works.map(makerOf)).size;

const AUDIT_PARTS = {
  doubt: {
    title: "Doubts",
    about:
      "A model that had not seen the work's label finds it closer to another. That is a reason to look again, not a verdict.",
    entries: () => data.audit.doubtful,
    draw: doubtCard,
  },
  copies: {
    title: "Copies",
    about: "The same picture in several files, perhaps resized, cropped or photographed again.",
    entries: memo(() =>
      data.audit.duplicates.map((works) => ({ works })).sort((a, b) => paintersAmong(b) - paintersAmong(a)),
    ),
    draw: copiesCard,
  },
  date: {
    title: "Dates",
    about: "Dates that lie far from the painter's other works. The date or the painter may be a slip.",
    entries: () => data.audit.misdated,
    draw: dateCard,
  },
  suggestion: {
    title: "Suggestions",
    about:
      "Works with no label, or a qualified one, and the known label that each is closest to. Theirs may be one that the collection lacks.",
    entries: () => data.audit.suggestions,
    draw: suggestionCard,
  },
};

const entriesOf = (kind) =>
  (data.audit ? AUDIT_PARTS[kind].entries() : []).filter((entry) => !(LIVE && isSettled(kind, entry)));

function auditPart(kind, entries) {
  const { about, draw } = AUDIT_PARTS[kind];
  const tasks = [...new Set([...entries.map((entry) => entry.task), param("task")].filter(Boolean))];
  const textOf = (entry) =>
    (entry.works ?? [entry.work]).map((work) => searchableWorks()[work]).join("") + searchable(entry.suggested ?? "");
  const shown = search(
    param("q"),
    entries.filter((entry) => !param("task") || entry.task === param("task")),
    textOf,
  ).found;
  const columns = [["", "Every column"], ...tasks.map((task) => [task, columnTitle(task)])];
  const none = entries.length
    ? "None of them matches."
    : data.audit
      ? "There is nothing to look at here."
      : "This fills once the collection has been learned.";
  return [
    html(
      "div",
      { class: "lead" },
      note(about),
      actions(
        searchBox("q", "Filter by name, title or file"),
        (tasks.length > 1 || param("task")) &&
          select("Column", columns, param("task") ?? "", (task) => go(here({ task }))),
        html(
          "span",
          { class: "note", role: "status" },
          shown.length ? `${number(shown.length)} of ${number(entries.length)}` : none,
        ),
      ),
    ),
    paged(here({ work: undefined }), `cards ${kind}`, shown, draw, 24),
  ];
}

function drawAudit() {
  const parts = Object.entries(AUDIT_PARTS).map(([kind, { title }]) => {
    const entries = entriesOf(kind);
    return { kind, title, count: entries.length, draw: () => auditPart(kind, entries) };
  });
  if (LIVE) parts.push(correctionsPart());
  const shown = parts.find((part) => part.kind === param("part")) ?? parts.find((part) => part.count) ?? parts[0];
  const tab = (part) => [
    link("audit", { part: part.kind }),
    part === shown,
    part.title,
    html("small", {}, number(part.count)),
  ];
  return [
    html(
      "div",
      { class: "row" },
      tabs(parts.filter((part) => LIVE || part.count || part === shown).map(tab)),
      LIVE && undoButton(),
    ),
    shown.draw(),
  ];
}

addView("audit", {
  title: LIVE ? "Curate" : "Audit",
  listed: () => LIVE || Object.keys(AUDIT_PARTS).some((kind) => entriesOf(kind).length),
  draw: drawAudit,
});
