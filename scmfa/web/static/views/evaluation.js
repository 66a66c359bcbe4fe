// The evaluation view: each model's scores, and where it goes wrong.
"use strict";

const [SCATTER_SIDE, SCATTER_MARGIN] = [520, 44];

// The figure of an evaluation of dates, and its side panel.
function datingParts({ works, truth, predicted }) {
  const years = [...truth, ...predicted].sort((a, b) => a - b);
  const [first, last] = [years[0] - 5, years.at(-1) + 5];
  const x = (year) => SCATTER_MARGIN + (SCATTER_SIDE * (year - first)) / (last - first);
  const y = (year) => SCATTER_SIDE + SCATTER_MARGIN - x(year);
  const tick = (year) => [
    svg("path", { class: "rule", d: `M${x(year)} 0V${SCATTER_SIDE}M${SCATTER_MARGIN} ${y(year)}h${SCATTER_SIDE}` }),
    svg("text", { x: x(year), y: SCATTER_SIDE + 18 }, yearName(year)),
    svg("text", { x: 20, y: y(year) + 4 }, yearName(year)),
  ];
  const error = (i) => Math.abs(truth[i] - predicted[i]);
  const furthest = [...works.keys()].sort((a, b) => error(b) - error(a));
  const figure = svg(
    "svg",
    {
      class: "scatter",
      viewBox: `0 0 ${SCATTER_SIDE + 1.5 * SCATTER_MARGIN} ${SCATTER_SIDE + 28}`,
      role: "img",
      "aria-label": "The catalogue's dates against the model's",
    },
    ticksOf(first, last, 8).map(tick),
    svg("path", { class: "diagonal", d: `M${x(first)} ${y(first)}L${x(last)} ${y(last)}` }),
    svg("path", {
      class: "dots",
      d: truth.map((year, i) => `M${x(year).toFixed(1)} ${y(predicted[i]).toFixed(1)}h0`).join(""),
    }),
  );
  const tile = (i) => thumbnail(works[i], [...captionOf(works[i]), `Looks like ${yearName(Math.round(predicted[i]))}`]);
  return [
    [
      note(
        "Each dot is a work whose date the model never saw: the catalogue's year runs across, and the model's upwards.",
      ),
      figure,
    ],
    [
      html("h2", {}, "Furthest off"),
      note("Works that look much earlier or later than their date."),
      paged("furthest", "gallery", furthest, tile, 12),
    ],
  ];
}

function evaluationPart(evaluation) {
  const [figure, panel] = evaluation.classes.length ? confusionParts(evaluation) : datingParts(evaluation);
  const score = ([value, meaning]) =>
    html("div", {}, html("strong", {}, typeof value === "number" ? percent(value, 1) : value), note(meaning));
  return html(
    "div",
    { key: evaluation.task, class: "split" },
    html("div", {}, html("div", { class: "scores" }, evaluation.scores.map(score)), figure),
    html("aside", {}, panel),
  );
}

function drawEvaluation() {
  const shown = data.evaluations.find((each) => each.task === param("task")) ?? data.evaluations[0];
  const tab = (each) => [
    link("evaluation", { task: each.task }),
    each === shown,
    columnTitle(each.task),
    html("small", {}, each.split),
  ];
  return [tabs(data.evaluations.map(tab)), shown.outdated ? warning(shown.outdated) : evaluationPart(shown)];
}

addView("evaluation", { title: "Evaluation", listed: () => data.evaluations?.length > 0, draw: drawEvaluation });
