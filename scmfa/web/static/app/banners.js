// What the app says above and below every view: the job that is running, what went wrong, and what was just done.
"use strict";

const MESSAGE_MILLISECONDS = 9000;
const JOB_NAMES = {
  train: "Learning the collection",
  update: "Catching up",
  index: "Preparing the search by words",
  report: "Writing the report",
};
let message;

// A message has a `text`, and perhaps an `undo()`. One that `failed` stays until it is closed.
function say(said) {
  message = said;
  if (said && !said.failed) setTimeout(() => message === said && say(undefined), MESSAGE_MILLISECONDS);
  render();
}

function messagePart() {
  return html(
    "div",
    { class: "messages", role: "status" },
    message &&
      html(
        "p",
        { class: message.failed ? "message failed" : "message" },
        html("span", {}, message.text),
        message.undo && button("Undo", message.undo, { class: "quiet" }),
        button("×", () => say(undefined), { class: "dismiss", "aria-label": "Close the message" }),
      ),
  );
}

const endJob = () => perform(async () => void (await call("job", undefined, "DELETE")));

function jobBanner({ kind, step, done, total, cancellable }) {
  return html(
    "div",
    { class: kind === "update" ? "job slight" : "job" },
    html("strong", {}, JOB_NAMES[kind]),
    html("progress", { key: `${total > 0}`, "aria-label": step, ...(total > 0 && { max: total, value: done }) }),
    html("span", { class: "note" }, step, total > 0 && `: ${number(done)} of ${number(total)}`),
    cancellable && button("Cancel", endJob, { class: "quiet" }),
  );
}

function serverBanners() {
  const { job, error, problem, notices = [] } = server.status ?? {};
  const alert = (...children) => html("div", { class: "warning", role: "alert" }, children);
  const said = [error, ...notices].filter(Boolean);
  return [
    server.lost
      ? alert(server.lost)
      : [
          job && jobBanner(job),
          problem && alert(problem),
          server.decisions && conflictBanner(),
          said.length &&
            !job &&
            html(
              "div",
              { class: error ? "warning" : "notices", role: "alert" },
              html(
                "div",
                {},
                said.map((text) => html("p", {}, text)),
              ),
              button("Dismiss", endJob, { class: "quiet" }),
            ),
        ],
    !param("work") && messagePart(),
  ];
}
