// Accepting, rejecting and correcting. A decision shows once the server has it on disk, and can be undone.
"use strict";

let correctedColumn;

// Send a decision, and return what to say of it. The keyboard stays at the same place among the cards.
async function decide(path, body, text) {
  const settled = document.activeElement.closest(".card");
  const [list, place] = settled ? [settled.parentNode, [...settled.parentNode.children].indexOf(settled)] : [];
  server.decisions = await call(joined(["corrections", path], "/"), body);
  render();
  await Promise.resolve();
  if (settled && !settled.isConnected) (list.children[place] ?? list.lastChild)?.querySelector("button")?.focus();
  return { text, undo: path === "undo" ? undefined : undo };
}

const undo = () => server.decisions.undo && perform(() => decide("undo", {}, `Undone: ${server.decisions.undo}`));
const undoButton = () => server.decisions.undo && button("Undo", undo, { title: server.decisions.undo });
const named = (works) =>
  works.length > 1 ? counted(works.length, "file") : (data.titles[works[0]] ?? fileName(works[0]));

function correct(works, column, value) {
  const text = `Saved for ${named(works)}. ${columnTitle(column)}: ${value || "none"}.`;
  return decide("", { works: works.map(idOf), column, value: value || null }, text);
}

const dismissButton = (label, works, rejection) =>
  button(label, () =>
    perform(() =>
      decide("dismiss", { works: works.map(idOf), ...rejection }, `Saved. ${named(works)}: left unchanged.`),
    ),
  );

const decided = memo(({ corrections, dismissed }) => ({
  cells: new Set(corrections.map(({ work, column }) => `${work} ${column}`)),
  rejections: new Set(dismissed.map(({ work, kind, column, label }) => joined([work, kind, column, label], " "))),
}));

// Whether an entry of the audit has had its answer, perhaps since the audit was computed.
function isSettled(kind, { work, works, task, label, suggested }) {
  const { cells, rejections } = decided(server.decisions);
  if (kind === "copies") {
    const isOneWork = works.every((each) => data.views?.[each] >= 0 && data.views[each] === data.views[works[0]]);
    return (
      works.every((each) => rejections.has(`${idOf(each)} copies`)) ||
      (isOneWork && !labelConflicts(disagreements(works)).length)
    );
  }
  if (kind === "date") return rejections.has(`${idOf(work)} date`) || label !== labelOf(columnNamed(task), work);
  return (
    rejections.has(joined([idOf(work), kind, task, suggested], " ")) ||
    cells.has(`${idOf(work)} ${task}`) ||
    label !== labelOf(columnNamed(task), work)
  );
}

// What the catalogue has there. Of the painter that is the whole attribution, such as "Circle of Goya".
const cellOf = (task, work) => (task === "artist" ? data.painters[work] : labelOf(columnNamed(task), work));

function correctButton(label, work, task, key = `${idOf(work)} ${task}`) {
  const box = () =>
    choiceBox("value", `${columnTitle(task)} (empty for none)`, labelsIn(task), {
      initial: cellOf(task, work),
    });
  return formButton(key, label, box, "Save", (values) => correct([work], task, values.get("value").trim()), "button");
}

const labelDecisions = (kind, { work, task, suggested }) =>
  actions(
    button(kind === "doubt" ? "Accept the change" : "Accept", () => perform(() => correct([work], task, suggested)), {
      title: `${columnTitle(task)}: ${suggested}`,
    }),
    dismissButton("Reject", [work], { kind, column: task, label: suggested }),
    correctButton("Correct…", work, task),
  );

const dateDecisions = ({ work, task }) =>
  actions(correctButton("Correct…", work, task), dismissButton("The date is right", [work], { kind: "date" }));

// Of the columns in which copies differ, those that a model learns from.
const labelConflicts = (differing) =>
  differing.filter(({ column }) => column.name === "artist" || server.status.trained.includes(column.name));

function copiesDecisions({ works }, differing) {
  const join = () =>
    perform(() =>
      decide("", { works: works.map(idOf), column: "same_work", value: null }, `Saved. ${named(works)} show one work.`),
    );
  const unify = ({ column, labels }) =>
    labels.map((label) => button(`All: ${label}`, () => perform(() => correct(works, column.name, label))));
  return actions(
    button("One work", join, { class: "button primary" }),
    dismissButton("Different works", works, { kind: "copies" }),
    labelConflicts(differing).map(unify),
    compareLink(idOf(works[0]), idOf(works[1])),
  );
}

// In a work's panel, where any column can be corrected.
function workForms(work) {
  const columns = server.decisions.columns.filter((name) => name !== "same_work");
  const task = [correctedColumn, "artist"].find((name) => columns.includes(name)) ?? columns[0];
  const fields = () => [
    field(
      "Column",
      select(
        "Column",
        columns.map((name) => [name, columnTitle(name)]),
        task,
        (name) => render((correctedColumn = name)),
      ),
    ),
    choiceBox("value", "Should be (empty for none)", labelsIn(task), {
      key: task,
      initial: cellOf(task, work),
    }),
  ];
  const own = server.decisions.corrections.filter((each) => each.work === idOf(work));
  return [
    actions(
      shortlistButton(idOf(work), "button"),
      task &&
        formButton(
          `correct ${idOf(work)}`,
          "Correct…",
          fields,
          "Save",
          (values) => correct([work], task, values.get("value").trim()),
          "button",
        ),
    ),
    own.map(correctionFacts),
  ];
}

addEventListener("keydown", (event) => {
  const isUndo = event.key === "z" && (event.ctrlKey || event.metaKey) && !event.shiftKey && !event.repeat;
  if (isUndo && address().view === "audit" && !event.target.matches("input, textarea")) undo();
});
