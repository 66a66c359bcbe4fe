// Asking about a picture: its outline, each model's answer with its warnings, the same work if known, and similar works.
"use strict";

const SIMILAR_TO_ASKED = 12;
const POOR_PICTURE =
  "The picture is blurred, grey or otherwise unlike the collection's, so the answer is more cautious.";

const workLinks = (id) => [
  data.analysed && [
    quiet("More like this", link("explore", { like: id })),
    quiet("Search by a detail", link("detail", { like: id })),
  ],
  server.status.trained.length && quiet("Evidence and claims", askAbout(id)),
];

function invitation() {
  const { trained, job } = server.status;
  return html(
    "div",
    { class: "invitation" },
    html("h2", {}, "Ask about a picture"),
    note(
      "Drop a photograph here, paste one, or choose a file. It may show the frame and the wall. It stays on this computer, and is not kept unless you put it on a shortlist.",
    ),
    uploadButton("Choose a picture", askAbout, "button primary"),
    !trained.length &&
      html(
        "p",
        { class: "warning" },
        job
          ? "Answers come once the collection has been learned."
          : ["To name a painter, scmfa must first ", html("a", { href: link("start") }, "learn the collection"), "."],
      ),
  );
}

function sameWorkPart(id, same) {
  const work = workWith(same.id);
  return html(
    "div",
    { class: "same" },
    work !== undefined && thumbnail(work, []),
    html(
      "div",
      {},
      html("h3", {}, "The same work is in the collection", same.mirrored && ", mirrored"),
      html("p", {}, work === undefined ? same.file : captionOf(work).join(" · ")),
      work !== undefined && compareLink(id, same.id),
    ),
  );
}

// The painter comes first.
const inTaskOrder = (answers) =>
  [...answers].sort((a, b) => (b.task === "artist") - (a.task === "artist") || !a.candidates - !b.candidates);

function answersPart({ question, same_work: same, answers }) {
  const claimed = { ...question, claim: param("claim") };
  const tested =
    param("claim") && requested("claim", [claimed, data.version], () => call("ask", claimed), JSON.stringify(claimed));
  const shown = inTaskOrder(tested?.value?.answers ?? answers);
  const part = (answer) => [
    answerPart({
      ...answer,
      warnings: answer.words.warnings,
      notes: [answer.held_out && HELD_OUT],
    }),
    evidencePart(question, answer),
  ];
  return [
    same && same.id !== question.picture && sameWorkPart(question.picture, same),
    shown.some((answer) => answer.poor_picture) && warning(POOR_PICTURE),
    shown.map(part),
    shown.some((answer) => answer.candidates) && [
      html(
        "p",
        { class: "note caveat" },
        "These are the closest of the names in this collection. Looking alike is not proof of authorship.",
      ),
      claimPart(question, shown, tested?.error),
    ],
  ];
}

function similarPart(question) {
  const body = { like: [question.picture], crop: question.crop, top: SIMILAR_TO_ASKED };
  const { works, error, waiting } = searched("similar", body, () => body, question.picture);
  return html(
    "div",
    { class: waiting ? "alike waiting" : "alike" },
    html("h3", {}, "Similar works"),
    error && warning(error),
    gallery("asked", works, (work) => withActions(work, compareLink(question.picture, idOf(work)))),
    actions(quiet("More, with filters", link("explore", { like: question.picture }))),
  );
}

function drawAsk() {
  const id = param("picture");
  if (!id) return invitation();
  const question = { picture: id, crop: param("crop") ?? "auto", ...(param("date") && { date: param("date") }) };
  // The slower requests follow the question that has been answered, so they never hold up an answer.
  const ask = async () => ({ ...(await call("ask", question)), question });
  const { value, error, waiting } = requested("ask", [question, data.version, server.status.trained], ask, id);
  const given = sharesIn(param("crop"), 8);
  const found = question.crop === "none" || error ? WHOLE_PICTURE : value && (value.crop ?? WHOLE_PICTURE);
  const corners = given ? [0, 2, 4, 6].map((place) => given.slice(place, place + 2)) : found;
  return [
    html(
      "div",
      { class: "halves asked" },
      html(
        "div",
        {},
        cornerEditor(id, corners, (moved) => adjust("crop", here({ crop: sharesText(moved.flat()) }))),
        note("Only what is inside the outline counts. Drag its corners to those of the painting."),
        actions(
          uploadButton("Another picture", askAbout),
          param("date") && error && quiet("Leave out the date", here({ date: undefined })),
          param("crop") && quiet("Find the painting again", here({ crop: undefined })),
          corners !== WHOLE_PICTURE && quiet("Use the whole picture", here({ crop: "none" })),
          shortlistButton(id),
        ),
      ),
      html(
        "div",
        { id: "answers", class: waiting && "waiting", "aria-busy": `${waiting}` },
        html("h2", {}, pictureName(id)),
        error ? warning(error) : value ? answersPart(value) : html("p", { class: "note", role: "status" }, "Looking…"),
      ),
    ),
    value && similarPart(value.question),
  ];
}

addView("ask", { title: "Ask", page: () => param("picture") && pictureName(param("picture")), draw: drawAsk });
