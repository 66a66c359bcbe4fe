// The corrections made so far, with those first whose cell has since been changed in the table too.
"use strict";

const orNone = (value) => value ?? "none";

function correctionFacts({ id, column, value, was, table, conflict }) {
  const send = (path, text) => () =>
    perform(() => decide(path, { works: [id], column, ...(path ? {} : { value }) }, text));
  const withdraw = send("withdraw", `The table's ${columnTitle(column).toLowerCase()} is used again.`);
  const change =
    column === "same_work"
      ? "Joined with another file as one work."
      : `${columnTitle(column)}: corrected from ${orNone(was)} to ${orNone(value)}.`;
  return html(
    "div",
    { key: column, class: "correction" },
    html("p", {}, change),
    conflict &&
      warning(`The table has changed since, and now says ${orNone(table)}. Your correction is used until you choose.`),
    actions(
      conflict
        ? [button("Keep mine", send("", "Your correction stands.")), button("Take the table's", withdraw)]
        : button("Withdraw", withdraw, { class: "quiet" }),
    ),
  );
}

function correctionCard(correction) {
  const [work, key] = [workWith(correction.work), `${correction.file} ${correction.column}`];
  if (work !== undefined) return card(key, work, correctionFacts(correction));
  return html(
    "article",
    { key, class: "card" },
    note(`${correction.caption ?? correction.file} is not in the collection now.`),
    correctionFacts(correction),
  );
}

const correctionExports = () => [
  download("Corrections as Excel", "corrections/export", { format: "xlsx" }),
  download("As CSV", "corrections/export", { format: "csv" }),
];
const conflictCount = () => server.decisions.corrections.filter((each) => each.conflict).length;

// The last tab of the Curate view.
function correctionsPart() {
  const corrections = [...server.decisions.corrections].reverse().sort((a, b) => b.conflict - a.conflict);
  const about = corrections.length
    ? "Your table is never changed. Corrections are kept in the workspace, and every model and command uses them."
    : "Nothing has been corrected yet.";
  const draw = () => [
    html("div", { class: "lead" }, note(about), corrections.length && actions(correctionExports())),
    paged("corrections", "cards", corrections, correctionCard, 24),
  ];
  return { kind: "corrections", title: "Corrections", count: corrections.length, draw };
}

function conflictBanner() {
  const isShown = address().view === "audit" && param("part") === "corrections";
  const text = `The table has changed ${counted(conflictCount(), "cell")} that you had corrected.`;
  return (
    conflictCount() &&
    !isShown &&
    html("div", { class: "warning" }, text, quiet("Choose which to keep", link("audit", { part: "corrections" })))
  );
}
