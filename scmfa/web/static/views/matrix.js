// A confusion matrix whose cells open their paintings.
"use strict";

const LISTED_CONFUSIONS = 8;
const SMALLEST_CELL = 17;

// The labels in alphabetical order, and the cells that hold any works, row by row.
const confusionOf = memo(({ classes, works, truth, predicted }) => {
  const names = [...classes].sort(alphabetical);
  const places = classes.map((name) => names.indexOf(name));
  const [cells, totals] = [new Map(), names.map(() => 0)];
  works.forEach((work, i) => {
    const [row, column] = [places[truth[i]], places[predicted[i]]];
    const key = row * names.length + column;
    if (!cells.has(key)) cells.set(key, { key, row, column, works: [] });
    cells.get(key).works.push(work);
    totals[row]++;
  });
  for (const cell of cells.values()) {
    const [label, answer] = [names[cell.row], names[cell.column]];
    Object.assign(cell, {
      label,
      answer,
      total: totals[cell.row],
      name: label === answer ? `${label}, recognised` : `${label} taken for ${answer}`,
    });
  }
  return { names, cells: [...cells.values()].sort((a, b) => a.key - b.key) };
});

const cellLink = ({ label, answer }) => here({ label, answer });

// The filled cell that an arrow key leads to: the next along the rows, or the nearest in the next row.
function neighbour(cells, from, [right, down]) {
  if (right) return cells[cells.indexOf(from) + right];
  const distance = (cell) => Math.abs(cell.row - from.row) * 1e6 + Math.abs(cell.column - from.column);
  const beyond = cells.filter((cell) => Math.sign(cell.row - from.row) === down);
  return beyond.sort((a, b) => distance(a) - distance(b))[0];
}

// Bring a cell that is out of sight to the middle of the part that the names leave free.
function scrollToCell(mark) {
  const [matrix, cell] = [mark.closest(".matrix"), mark.getBoundingClientRect()];
  const [frame, corner] = [matrix, matrix.firstChild].map((element) => element.getBoundingClientRect());
  const shift = (start, end, from, to) => (start < from || end > to - 16 ? start - (from + to) / 2 : 0);
  matrix.scrollBy(
    shift(cell.left, cell.right, corner.right, frame.right),
    shift(cell.top, cell.bottom, corner.bottom, frame.bottom),
  );
  if (param("label")) mark.scrollIntoView({ block: "nearest" });
}

function confusionMatrix({ names, cells }, chosen) {
  const side = clamp(Math.floor(Math.min(620, innerWidth - 130) / names.length), SMALLEST_CELL, 52);
  const place = ({ row, column }) => `--row:${row};--column:${column}`;
  const draw = (cell) => {
    const [share, label] = [cell.works.length / cell.total, `${cell.name}: ${counted(cell.works.length, "work")}`];
    const step = (event) => {
      if (!(event.key in ARROWS)) return;
      event.preventDefault();
      event.target.parentNode.children[cells.indexOf(neighbour(cells, cell, ARROWS[event.key]))]?.focus();
    };
    return button(side >= 24 && `${cell.works.length}`, () => go(cellLink(cell)), {
      class: joined([cell.row === cell.column ? "right" : "wrong", share > 0.45 && "strong"], " "),
      style: `${place(cell)};--depth:${(0.08 + 0.92 * Math.sqrt(share)).toFixed(2)}`,
      title: label,
      "aria-label": label,
      tabindex: cell === chosen ? 0 : -1,
      onkeydown: step,
    });
  };
  const labels = (className, own) =>
    html(
      "div",
      { class: className },
      names.map((name) => html("span", { title: name, class: name === own && "chosen" }, name)),
    );
  return html(
    "div",
    { class: "matrix", style: `--side:${side}px;--count:${names.length}` },
    html("div", { class: "corner" }, html("span", {}, "Model →"), html("span", {}, "Catalogue ↓")),
    labels("tops", chosen.answer),
    labels("lefts", chosen.label),
    html(
      "div",
      { class: "cells", role: "group", "aria-label": "The catalogue's labels against the model's" },
      cells.map(draw),
      html("span", { key: `mark ${chosen.key}`, class: "mark", style: place(chosen), mounted: scrollToCell }),
    ),
  );
}

// The figure of an evaluation of labels, and its side panel.
function confusionParts(evaluation) {
  const confusion = confusionOf(evaluation);
  const mistakes = confusion.cells
    .filter((cell) => cell.row !== cell.column)
    .sort((a, b) => b.works.length - a.works.length);
  const chosen =
    confusion.cells.find((cell) => cell.label === param("label") && cell.answer === param("answer")) ??
    mistakes[0] ??
    confusion.cells[0];
  const entry = (cell) =>
    html(
      "a",
      { href: cellLink(cell), "aria-current": cell === chosen && "true" },
      html("span", {}, cell.name),
      `${cell.works.length}`,
    );
  return [
    [
      note("The model never saw the labels of the works that it is scored on. Click a cell to see its paintings."),
      confusionMatrix(confusion, chosen),
    ],
    [
      html(
        "div",
        { id: "cell" },
        html("h2", {}, chosen.name),
        note(`${chosen.works.length} of ${counted(chosen.total, "work")}`),
        gallery(`cell ${chosen.name}`, chosen.works),
      ),
      mistakes.length && [
        html("h3", {}, "Most often confused"),
        html("div", { class: "ranking" }, mistakes.slice(0, LISTED_CONFUSIONS).map(entry)),
      ],
    ],
  ];
}
