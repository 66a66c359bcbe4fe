// The first screen: how the collection was read, and the choice of how to learn it.
"use strict";

const PART_NAMES = {
  file: "Image",
  artist: "Painter",
  qualifier: "Qualifier",
  title: "Title",
  date: "Date",
  medium: "Medium",
  accession: "Accession number",
};
const CHOSEN_PARTS = ["artist", "title", "date"];
const FOLDER_MEANINGS = [
  ["artist", "Painters"],
  ["style", "Styles"],
  ["label", "Something else"],
];
// What the user has changed in the form, over what the server proposes.
const plan = {};

function duration(seconds) {
  if (seconds < 60) return "under a minute";
  return `about ${seconds < 5400 ? counted(Math.round(seconds / 60), "minute") : counted(Math.round(seconds / 3600), "hour")}`;
}
const megabytes = (bytes) => (bytes < 1e9 ? `${Math.ceil(bytes / 1e6)} MB` : `${(bytes / 1e9).toFixed(1)} GB`);

function rolesPart({ check, headers }) {
  const role = (part) => {
    const header = check.roles[part] ?? "";
    if (!CHOSEN_PARTS.includes(part)) return header && [html("dt", {}, PART_NAMES[part]), html("dd", {}, header)];
    const options = [!header && ["", "No column"], ...headers.map((each) => [each, each])].filter(Boolean);
    const choose = (chosen) => perform(async () => void (await call("reading", { [`${part}_column`]: chosen })));
    return [
      html("dt", {}, PART_NAMES[part]),
      html("dd", {}, select(`${PART_NAMES[part]} column`, options, header, choose)),
    ];
  };
  return (
    check.kind === "table" && [
      html("h3", {}, "Which column is which"),
      html("dl", {}, Object.keys(PART_NAMES).map(role)),
    ]
  );
}

// The account of `scmfa check`, in which indented lines are the details of the line above.
function accountPart(lines) {
  const items = [];
  for (const line of lines) {
    if (line.startsWith(" ")) items.at(-1).details.push(line.trim());
    else items.push({ line, details: [] });
  }
  const item = ({ line, details }) =>
    details.length
      ? html(
          "details",
          {},
          html("summary", {}, line),
          html(
            "ul",
            {},
            details.map((each) => html("li", {}, each)),
          ),
        )
      : html("p", {}, line);
  // The columns have their own controls here.
  return html(
    "div",
    { class: "account" },
    items.filter(({ line }) => !/^(The columns play|No column gives)/.test(line)).map(item),
  );
}

const skippedLines = (skipped) =>
  skipped.length
    ? [
        `${counted(skipped.length, "file")} cannot be used:`,
        ...skipped.slice(0, 200).map(({ file, reason }) => `  ${file}: ${reason}`),
      ]
    : [];

function presetChoice({ name, title, description, download_bytes: bytes, seconds }, chosen) {
  const costs = [
    name === server.status.preset ? "In use" : seconds && capital(duration(seconds)),
    bytes ? `a download of ${megabytes(bytes)}, once` : "nothing to download",
  ];
  return html(
    "label",
    { class: "preset" },
    html("input", {
      type: "radio",
      name: "preset",
      checked: name === chosen,
      onchange: () => render((plan.preset = name)),
    }),
    html("span", {}, html("strong", {}, title), description, html("small", {}, capital(joined(costs, " · ")))),
  );
}

function tasksChoice(setup, tasks) {
  const box = (task) => {
    const onchange = () => render((plan.tasks = toggled(tasks, task)));
    return html(
      "label",
      {},
      html("input", { type: "checkbox", checked: tasks.includes(task), onchange }),
      columnTitle(task),
    );
  };
  const meaning = ([task, label]) =>
    html(
      "label",
      {},
      html("input", {
        type: "radio",
        name: "folders",
        checked: tasks.includes(task),
        onchange: () => render((plan.tasks = [task])),
      }),
      label,
    );
  if (!setup.tasks.length) return note("There are no labels to learn. The map, similar works and search need none.");
  const [legend, choices] = setup.folders
    ? ["The folders are named after", FOLDER_MEANINGS.map(meaning)]
    : ["What to learn to tell", setup.tasks.map(box)];
  return html("fieldset", { class: "choices" }, html("legend", {}, legend), choices);
}

// How often each model is right about the collection's own works.
function scoresPart(scores) {
  const line = ([task, { accuracy, mean_error: error, n_test: works, unseen_painters: unseen, rough }]) =>
    html(
      "li",
      {},
      `${columnTitle(task)}: `,
      accuracy === undefined
        ? `out by ${counted(Math.round(error), "year")} on average, over ${counted(works, "work")}.`
        : `right for ${percent(accuracy)} of ${counted(works, "work")}.`,
      unseen && ` For a painter who is not here, ${counted(Math.round(unseen.mean_error), "year")}.`,
      rough && " With so few works, that is only a rough guide.",
    );
  return [
    html("h3", {}, "How often it is right"),
    html("ul", { id: "scores" }, Object.entries(scores).map(line)),
    note("Each work was judged as if it were new. Expect less from a poor photograph."),
  ];
}

function learningPart(setup) {
  const { job, trained } = server.status;
  const preset =
    plan.preset ?? setup.presets.find(({ name }) => name === server.status.preset)?.name ?? setup.presets[0].name;
  const proposed = setup.folders && setup.tasks.length ? ["artist"] : setup.chosen;
  const tasks = plan.tasks?.filter((task) => setup.folders || setup.tasks.includes(task)) ?? proposed;
  const learn = (replace) => perform(async () => void (await call("train", { preset, tasks, replace })));
  const busy = job && job.kind !== "update";
  return html(
    "form",
    { onsubmit: submitted(() => learn(false)) },
    html("h2", {}, trained.length ? "Learn it again" : "Learn the collection"),
    note(
      "scmfa looks at each picture once. You can browse meanwhile, or cancel and go on later. No picture leaves this computer.",
    ),
    html(
      "fieldset",
      { "aria-label": "How thoroughly" },
      setup.presets.map((each) => presetChoice(each, preset)),
    ),
    tasksChoice(setup, tasks),
    actions(
      html("button", { class: "button primary", disabled: Boolean(busy) }, busy ? "Working…" : "Start learning"),
      // The server refuses to replace the model of another collection unless it is told to.
      server.status.can_replace && button("Replace the earlier model", () => learn(true)),
    ),
    !job &&
      data.analysed &&
      html(
        "p",
        { class: "ready" },
        "The collection is ready. ",
        html("a", { href: link("explore") }, "Explore it"),
        trained.length > 0 && [", or ", html("a", { href: link("ask") }, "ask about a picture")],
        ".",
      ),
    Object.keys(setup.scores).length && !server.status.behind && scoresPart(setup.scores),
  );
}

function drawStart() {
  const { value: setup, error } = requested("setup", [data.version, server.status.preset], () => call("setup"));
  const some = allWorks().filter((work) => work % Math.ceil(data.files.length / 12) === 0);
  return [
    error && warning(error),
    html(
      "div",
      { class: "halves" },
      html(
        "div",
        {},
        html("h2", {}, "How the collection was read"),
        setup ? [accountPart([...setup.lines, ...skippedLines(setup.skipped)]), rolesPart(setup)] : note("Reading…"),
      ),
      setup && learningPart(setup),
    ),
    html("h3", {}, "Some of the pictures"),
    gallery("start", some),
    actions(quiet(`Browse all ${number(data.files.length)}`, link("explore"))),
  ];
}

addView("start", { title: "Start", draw: drawStart });
