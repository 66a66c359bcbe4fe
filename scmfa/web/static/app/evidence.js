// Why a model answers as it does, and how a claimed painter or style stands up.
"use strict";

const [FOR_COLOR, AGAINST_COLOR] = [
  [190, 25, 35],
  [30, 95, 170],
];

// `support` is rows of numbers: how much each part of the picture speaks for the label, or against it.
function paintSupport(canvas, support) {
  const strongest = Math.max(...support.flat().map(Math.abs)) || 1;
  const pixels = support
    .flat()
    .flatMap((value) => [...(value > 0 ? FOR_COLOR : AGAINST_COLOR), (165 * Math.abs(value)) / strongest]);
  Object.assign(canvas, { width: support[0].length, height: support.length });
  canvas.getContext("2d").putImageData(new ImageData(new Uint8ClampedArray(pixels), canvas.width), 0, 0);
}

// A picture beside a work of the collection, if that is still there.
function nearTile(id, { id: other, file }) {
  const work = workWith(other);
  return work === undefined ? html("p", { class: "note" }, file) : withActions(work, compareLink(id, other));
}

function heatMap(question, answer) {
  const label = answer.claim?.label ?? answer.label;
  const body = { picture: question.picture, crop: question.crop, task: answer.task, claim: answer.claim?.label };
  const { value, error, waiting } = requested("evidence", [body, data.version], () => call("evidence", body));
  if (waiting)
    return html(
      "p",
      { class: "note", role: "status" },
      "Covering each part of the picture in turn, to see what it counts for…",
    );
  if (error) return warning(error);
  return html(
    "figure",
    { class: "evidence" },
    html(
      "div",
      { key: JSON.stringify([body, data.version]) },
      picture(pictureUrl(question.picture, { size: 600, crop: question.crop }), `The parts that speak for ${label}`),
      html("canvas", { mounted: (canvas) => paintSupport(canvas, value.support) }),
    ),
    note(`Red parts speak for ${label}, and blue parts against.`),
  );
}

function evidencePart(question, answer) {
  const isOpen = param("evidence") === answer.task;
  return [
    quiet(isOpen ? "Hide the evidence" : "Show the evidence", here({ evidence: isOpen ? undefined : answer.task }), {
      "aria-expanded": `${isOpen}`,
    }),
    isOpen && [
      answer.candidates && heatMap(question, answer),
      html("h3", {}, "The closest works that the model knows"),
      gallery("nearest", answer.nearest, (near) => nearTile(question.picture, near)),
    ],
  ];
}

function claimPart(question, answers, error) {
  const tested = answers.find((answer) => answer.claim);
  const labels = answers.filter((answer) => answer.candidates).flatMap((answer) => labelsIn(answer.task));
  const { picture: id, ...reading } = question;
  const query = new URLSearchParams({ ...reading, label: tested?.claim.label, task: tested?.task });
  const page = `/api/claim/${encodeURIComponent(id)}?${query}`;
  const [finding, ...reasons] = tested?.words.claim ?? [];
  return html(
    "div",
    { class: "claim" },
    html("h3", {}, "Test a claim"),
    html(
      "form",
      {
        class: "inline",
        onsubmit: submitted((values) =>
          go(here({ claim: values.get("claim").trim(), date: values.get("date")?.trim() })),
        ),
      },
      choiceBox("claim", "The painter or style that is claimed", labels, { value: param("claim") ?? "" }),
      yearRange().length && field("Its date, if known", html("input", { name: "date", value: param("date") ?? "" })),
      html("button", { class: "button" }, "Test"),
    ),
    error && warning(error),
    tested &&
      html(
        "div",
        { role: "status", mounted: (element) => element.scrollIntoView({ block: "nearest" }) },
        html("p", { class: "finding" }, finding),
        reasons.map((reason) => html("p", {}, reason)),
        server.status.behind
          ? note("Its page can be printed once the model has learned the latest changes.")
          : actions(
              html("a", { class: "button", href: page, target: "_blank" }, "Open its page, to print"),
              html("a", { class: "quiet", href: `${page}&download=1`, download: "" }, "Save the page"),
            ),
      ),
  );
}
