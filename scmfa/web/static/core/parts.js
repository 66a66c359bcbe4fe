// The parts that many views are made of.
"use strict";

const PAGE_LENGTH = 60;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const scrollPositions = new Map();
const pageLengths = new Map();

const note = (...children) => html("p", { class: "note" }, children);
const warning = (text) => html("p", { class: "warning" }, text);
const quiet = (label, href, more = {}) => html("a", { class: "quiet", href, ...more }, label);
const button = (label, onclick, more = {}) =>
  html("button", { type: "button", class: "button", onclick, ...more }, label);
const actions = (...children) => html("div", { class: "actions" }, children);
const field = (label, control) => html("label", { class: "field" }, html("span", {}, label), control);
const picture = (src, alt = "", more = {}) =>
  html("img", { key: src, loading: "lazy", draggable: "false", alt, src, ...more });
const compareLink = (a, b, label = "Compare") => quiet(label, link("compare", { a, b }));

// `options` are pairs of a value and its label.
function select(label, options, value, choose, more = {}) {
  const entries = options.map(([each, text]) => html("option", { key: each, value: each }, text));
  return html(
    "select",
    { "aria-label": label, value, onchange: (event) => choose(event.target.value), ...more },
    entries,
  );
}

// `entries` are each an address, whether it is the present one, and a label.
function tabs(entries, className = "tabs") {
  const tab = ([href, current, ...label]) => html("a", { href, "aria-current": current && "true" }, label);
  return html("div", { class: className }, entries.map(tab));
}

// A box whose text is the address's choice `name`.
function searchBox(name, label, more = {}) {
  const oninput = (event) => adjust(name, here({ [name]: event.target.value, at: undefined }));
  return html("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    value: param(name) ?? "",
    oninput,
    ...more,
  });
}

// The attributes of an element that comes back scrolled as it was left.
const scroller = (key) => ({
  key,
  onscroll: (event) => scrollPositions.set(key, event.target.scrollTop),
  mounted: (element) => (element.scrollTop = scrollPositions.get(key) ?? 0),
});

// A file's name wraps after an underscore, and not in the middle of a word.
const breakable = (text) => text.split(/(?<=_)/).map((part, place) => [place > 0 && html("wbr"), part]);

function thumbnail(work, lines = captionOf(work)) {
  const [id, name] = [idOf(work), captionOf(work).join(", ")];
  return html(
    "a",
    { key: id, class: "thumbnail", href: here({ work: id }), title: name, "data-file": data.files[work] },
    html("span", { class: "mount" }, picture(pictureUrl(id), lines.length ? "" : name)),
    lines.map((line) => html("span", { class: "caption" }, breakable(line))),
  );
}

const strip = (works) =>
  html(
    "div",
    { class: "strip" },
    works.map((work) => thumbnail(work, [])),
  );
const withActions = (work, ...more) => html("div", { key: idOf(work), class: "tile" }, thumbnail(work), actions(more));

// A long list arrives a page at a time, so that no click ever builds thousands of elements.
function paged(key, className, items, draw, length = PAGE_LENGTH) {
  const shown = pageLengths.get(key) ?? length;
  const extend = (event) => {
    const list = event.target.previousSibling;
    pageLengths.set(key, shown + PAGE_LENGTH);
    render();
    queueMicrotask(() => (list.children[shown].querySelector("a") ?? list.children[shown]).focus());
  };
  return [
    html(
      "div",
      { class: className },
      items.slice(0, shown).map((item) => draw(item)),
    ),
    items.length > shown && button(`Show more (${number(items.length - shown)} left)`, extend, { class: "quiet more" }),
  ];
}

const gallery = (key, works, draw = thumbnail) => paged(key, "gallery", works, draw);
