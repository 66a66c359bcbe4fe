// Small forms that open in place. One is open at a time.
"use strict";

let openForm;

function submitted(use) {
  return (event) => {
    event.preventDefault();
    use(new FormData(event.target));
  };
}

// A button that opens a form of `fields()`. It closes once `use(values)` has succeeded, and keeps its text if not.
function formButton(key, label, fields, verb, use, className = "quiet") {
  const close = (form) => {
    if (openForm !== key) return;
    if (form.contains(document.activeElement)) form.previousSibling.focus();
    render((openForm = undefined));
  };
  const onsubmit = (event) =>
    submitted((values) =>
      perform(async () => {
        const said = await use(values);
        close(event.target);
        return said;
      }),
    )(event);
  const onkeydown = (event) => {
    if (event.key !== "Escape") return;
    event.preventDefault();
    close(event.currentTarget);
  };
  const mounted = (form) => {
    const first = form.querySelector("input, button");
    first.focus();
    first.select?.();
  };
  return [
    button(label, () => render((openForm = openForm === key ? undefined : key)), {
      class: className,
      "aria-expanded": `${openForm === key}`,
    }),
    openForm === key &&
      html(
        "form",
        { class: "inline", onsubmit, onkeydown, mounted },
        fields(),
        html("button", { class: "button primary" }, verb),
      ),
  ];
}

// A box that takes any text, and offers `choices`.
function choiceBox(name, label, choices, more = {}) {
  const list = `choices-${name}`;
  return [
    field(label, html("input", { name, list, autocomplete: "off", ...more })),
    html(
      "datalist",
      { id: list },
      choices.map((value) => html("option", { value })),
    ),
  ];
}

const labelsIn = (task) =>
  columnNamed(task) ? [...worksByLabel(columnNamed(task)).keys()].slice(0, MOST_FILTER_LABELS) : [];
const download = (label, path, query, more = {}) =>
  html("a", { class: "button", href: `/api/${path}?${new URLSearchParams(query)}`, download: "", ...more }, label);

addEventListener("hashchange", () => (openForm = undefined));
