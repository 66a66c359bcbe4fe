// What goes to other people: shortlists, the full report, and the corrections.
"use strict";

let reportsAsked = 0;

function writtenReport({ url, folder, sent, left_out: leftOut }) {
  return html(
    "div",
    { role: "status", class: "written" },
    html("h3", {}, "The report is written"),
    html(
      "p",
      {},
      `It holds: ${sent.map(columnTitle).join(", ") || "pictures and file names"}.`,
      leftOut.length && ` Left out: ${leftOut.map(columnTitle).join(", ")}.`,
    ),
    actions(
      html("a", { class: "button", href: "/api/report.zip", download: "" }, "Save it as a zip file"),
      quiet("Open it", url, { target: "_blank" }),
    ),
    note(`It is in ${folder}.`),
  );
}

function reportPart() {
  const { job } = server.status;
  const busy = Boolean(job) && job.kind !== "update";
  const { value, error, waiting } = requested("report", [data.version, busy, reportsAsked], () => call("report"));
  const box = ({ name, sent }) => {
    const onchange = () => go(here({ show: toggled(params("show"), name) }));
    return html(
      "label",
      {},
      html("input", { type: "checkbox", checked: sent || params("show").includes(name), disabled: sent, onchange }),
      columnTitle(name),
    );
  };
  const show = params("show").filter((name) => value?.columns.some((column) => column.name === name));
  const write = () =>
    perform(async () => {
      server.status = await call("report", { show });
      reportsAsked++;
    });
  return html(
    "form",
    { onsubmit: submitted(write) },
    html("h2", {}, "The full report"),
    note(
      "The map, the painters, the influences and the audit, as a folder that opens without scmfa. It holds a small copy of every picture, the file names, and the ticked columns.",
    ),
    error && warning(error),
    value?.columns.length &&
      html("fieldset", { class: "choices" }, html("legend", {}, "Columns to send"), value.columns.map(box)),
    actions(
      html(
        "button",
        { class: "button primary", disabled: busy },
        job?.kind === "report" ? "Writing…" : "Write the report",
      ),
    ),
    !busy && !waiting && value?.written && writtenReport(value.written),
  );
}

function drawSend() {
  const { length } = server.decisions.corrections;
  const corrections = length && [html("h3", {}, counted(length, "correction")), actions(correctionExports())];
  return html(
    "div",
    { class: "split" },
    html("div", {}, shortlistsPart()),
    html("aside", { class: "flowing" }, reportPart(), corrections),
  );
}

addView("send", { title: "Send", draw: drawSend });
