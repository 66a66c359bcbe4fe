// The evaluation view: the scores, and a confusion matrix whose cells open their paintings.
"use strict";

const LISTED_CONFUSIONS = 8;

// The cells that hold any works, row by row.
function confusionCells({ classes, works, truth, predicted }) {
  const cells = new Map();
  const totals = classes.map(() => 0);
  works.forEach((work, i) => {
    const key = truth[i] * classes.length + predicted[i];
    if (!cells.has(key)) cells.set(key, { row: truth[i], column: predicted[i], works: [] });
    cells.get(key).works.push(work);
    totals[truth[i]]++;
  });
  for (const cell of cells.values()) {
    cell.total = totals[cell.row];
    cell.name = `${classes[cell.row]}${cell.row === cell.column ? ", recognised" : ` taken for ${classes[cell.column]}`}`;
  }
  return [...cells.values()].sort((a, b) => a.row - b.row || a.column - b.column);
}

// The filled cell that an arrow key leads to: the next along the rows, or the nearest in the next row.
function neighbour(cells, from, [right, down]) {
  if (right) return cells[cells.indexOf(from) + right];
  const distance = (cell) => Math.abs(cell.row - from.row) * 1e6 + Math.abs(cell.column - from.column);
  const beyond = cells.filter((cell) => Math.sign(cell.row - from.row) === down);
  return beyond.sort((a, b) => distance(a) - distance(b))[0];
}

function confusionMatrix(classes, cells, choose) {
  const side = clamp(Math.floor(Math.min(620, innerWidth - 130) / classes.length), 11, 52);
  for (const cell of cells) {
    const share = cell.works.length / cell.total;
    const label = `${cell.name}: ${counted(cell.works.length, "work")}`;
    const step = (event) => {
      if (!(event.key in ARROWS)) return;
      event.preventDefault();
      neighbour(cells, cell, ARROWS[event.key])?.button.focus();
    };
    cell.button = html(
      "button",
      {
        class: `${cell.row === cell.column ? "right" : "wrong"}${share > 0.45 ? " strong" : ""}`,
        style: `--row:${cell.row};--column:${cell.column};--depth:${(0.08 + 0.92 * Math.sqrt(share)).toFixed(2)}`,
        title: label,
        "aria-label": label,
        tabindex: cell === cells[0] ? 0 : -1,
        onclick: () => choose(cell),
        onkeydown: step,
      },
      side >= 24 && `${cell.works.length}`,
    );
  }
  const names = (place) => html("div", { class: place }, classes.map((name) => html("span", { title: name }, name)));
  return html(
    "div",
    { class: "matrix", style: `--side:${side}px;--count:${classes.length}` },
    html("div", { class: "corner" }, html("span", {}, "Model →"), html("span", {}, "Catalogue ↓")),
    names("tops"),
    names("sides"),
    html("div", { class: "cells", role: "group", "aria-label": "Confusion matrix" }, cells.map((cell) => cell.button)),
  );
}

function evaluationPart(evaluation) {
  const cells = confusionCells(evaluation);
  const mistakes = cells.filter((cell) => cell.row !== cell.column).sort((a, b) => b.works.length - a.works.length);
  const shown = html("div", { id: "cell", "aria-live": "polite" });
  const panel = html("aside", {}, shown);
  let chosen;

  function show(cell) {
    chosen?.button.classList.remove("chosen");
    chosen = cell;
    cell.button.classList.add("chosen");
    const count = note(`${cell.works.length} of ${counted(cell.total, "work")}`);
    replace(shown, html("h2", {}, cell.name), count, gallery(cell.works, fileName));
    panel.scrollTop = 0;
  }

  const matrix = confusionMatrix(evaluation.classes, cells, show);
  const entry = (cell) => html("button", { onclick: () => show(cell) }, html("span", {}, cell.name), `${cell.works.length}`);
  const commonest = html("div", { class: "ranking" }, mistakes.slice(0, LISTED_CONFUSIONS).map(entry));
  if (mistakes.length) panel.append(html("h3", {}, "Most often confused"), commonest);
  show(mistakes[0] ?? cells[0]);
  const score = ([value, meaning]) => html("div", {}, html("strong", {}, percent(value, 1)), note(meaning));
  return html(
    "div",
    { class: "split" },
    html(
      "div",
      {},
      html("div", { class: "scores" }, evaluation.scores.map(score)),
      note("The model never saw the labels of the works that it is scored on. Click a cell to see its paintings."),
      matrix,
    ),
    panel,
  );
}

function buildEvaluation(section) {
  const body = html("div");
  const tabs = REPORT.evaluations.map((evaluation) => {
    const open = (event) => {
      for (const tab of tabs) tab.setAttribute("aria-pressed", tab === event.currentTarget);
      replace(body, evaluation.outdated ? warning(evaluation.outdated) : evaluationPart(evaluation));
    };
    return html("button", { onclick: open }, capital(evaluation.task), html("small", {}, evaluation.split));
  });
  replace(section, html("div", { class: "tabs" }, tabs), body);
  tabs[0].click();
}

if (REPORT.evaluations.length) addView("evaluation", "Evaluation", buildEvaluation);
