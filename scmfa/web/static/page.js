// What every view shares: building elements, thumbnails and galleries, and switching between views.
"use strict";

const GALLERY_PAGE = 60;
const views = new Map();

// Children that are strings become text nodes, so nothing in the data is ever read as markup.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function replace(element, ...children) {
  element.replaceChildren();
  return fill(element, {}, children);
}

const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const note = (...children) => html("p", { class: "note" }, children);
const warning = (text) => html("p", { class: "warning" }, text);

const pictureFile = (work) => `works/${Math.floor(work / 1000)}/${work}.webp`;
const labelOf = (column, work) => column?.names[column.codes[work]];
const columnNamed = (name) => REPORT.columns.find((column) => column.name === name);
const fileName = (work) => REPORT.files[work].split("/").pop();
// A work with no title or number has its file for a caption, and its painter says more.
const captionOf = (work) => REPORT.titles[work] ?? labelOf(REPORT.columns[0], work) ?? fileName(work);

function thumbnail(work, ...caption) {
  const name = REPORT.files[work];
  return html(
    "button",
    { class: "thumbnail", title: name, "data-work": work, onclick: () => openWork(work) },
    html("span", { class: "mount" }, html("img", { loading: "lazy", alt: name, src: pictureFile(work) })),
    caption.map((line) => html("span", { class: "caption" }, line)),
  );
}

// A long list arrives a page at a time, so that no click ever builds thousands of elements.
function paged(className, items, render) {
  const list = html("div", { class: className });
  const focus = (item) => (item.querySelector("button") ?? item).focus();
  const more = html("button", { class: "quiet more", onclick: () => focus(extend()) });
  function extend() {
    const page = items.slice(list.childElementCount, list.childElementCount + GALLERY_PAGE).map(render);
    list.append(...page);
    more.hidden = list.childElementCount >= items.length;
    more.textContent = `Show more (${(items.length - list.childElementCount).toLocaleString("en")} left)`;
    return page[0];
  }
  extend();
  return html("div", {}, list, more);
}
const gallery = (works, caption = captionOf) => paged("gallery", works, (work) => thumbnail(work, caption(work)));

// A view is built when it is first shown.
function addView(id, title, build) {
  const link = html("a", { href: `#${id}` }, title);
  const section = html("section", { id: `${id}-view`, "aria-label": title, hidden: "" });
  document.querySelector("nav").append(link);
  document.querySelector("main").append(section);
  views.set(id, { link, section, build });
}

function showView() {
  const current = views.get(location.hash.slice(1)) ?? views.get("map");
  for (const view of views.values()) {
    view.section.hidden = view !== current;
    view.link.setAttribute("aria-current", view === current ? "page" : "false");
  }
  if (!current.section.firstChild) current.build(current.section);
}

addEventListener("hashchange", showView);
addEventListener("DOMContentLoaded", () => {
  document.title = document.getElementById("title").textContent = capital(REPORT.title);
  const facts = REPORT.columns.filter((column) => ["artist", "style"].includes(column.name));
  document.getElementById("summary").textContent = [
    counted(REPORT.files.length, "work"),
    ...facts.map((column) => counted(column.names.length, column.name)),
  ].join(" · ");
  document.querySelector("header").after(...REPORT.answers.map((each) => each.outdated).filter(Boolean).map(warning));
  showView();
});
