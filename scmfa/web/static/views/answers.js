// A model's answer for one picture, in the same words for a work of the collection and for an upload.
"use strict";

const HELD_OUT = "The model learned from this picture, so this is its answer with the picture left out.";

// An answer has `candidates`, or else the `estimate` and `interval` of a date.
function answerPart({ task, candidates, estimate, interval, catalogued, warnings, notes }) {
  const candidate = ({ label, probability }) =>
    html(
      "li",
      { style: `--share:${100 * probability}%`, class: label === catalogued && "catalogued" },
      html("span", {}, label),
      html("span", {}, chance(probability)),
    );
  const dated = () =>
    html(
      "p",
      { class: "estimate" },
      html("strong", {}, `About ${yearName(estimate)}`),
      `, probably between ${interval.map(yearName).join(" and ")}`,
    );
  return html(
    "div",
    { key: task, class: warnings.length ? "attribution doubted" : "attribution" },
    html("h3", {}, `${columnTitle(task)}: ${candidates ? "closest to" : "by its look"}`),
    warnings.map(warning),
    candidates
      ? html("ol", {}, candidates.filter((each, rank) => rank < 3 || each.probability >= 0.01).map(candidate))
      : dated(),
    note(joined(notes, " ")),
  );
}

const candidatesOf = (answers, work) =>
  answers.candidates[work].map((label, rank) => ({
    label: answers.classes[label],
    probability: answers.percents[work][rank] / 100,
  }));

// What `data.answers` holds for a work of the collection.
function storedAnswer(answers, work) {
  const [catalogued, years] = [labelOf(columnNamed(answers.task), work), data.years[work]];
  const [estimate, ...interval] = answers.years?.[work] ?? [];
  const candidates = answers.candidates && candidatesOf(answers, work);
  const agrees = candidates
    ? candidates[0].label === catalogued
    : years && years[0] <= interval[1] && years[1] >= interval[0];
  const verdict =
    (candidates ? catalogued : years) && (agrees ? "Agrees with the catalogue." : "Differs from the catalogue.");
  const outdated = LIVE
    ? server.status.behind && "The model has not yet learned the latest changes."
    : answers.outdated;
  const warnings = [outdated, ...(answers.warnings[work] ?? [])].filter(Boolean);
  return {
    task: answers.task,
    candidates,
    estimate,
    interval,
    catalogued,
    warnings,
    notes: [verdict, answers.held_out[work] && HELD_OUT],
  };
}
