// The frame around every view. The whole page is a function of the data and the address.
"use strict";

const views = new Map();
const lastAddresses = new Map();
let renderQueued = false;

// A view has a `title` and a `draw()`. It is `listed()` among the sections, or else lies `under` another.
// One that is several pages names the present one in `page()`.
const addView = (id, view) => views.set(id, Object.assign(view, { id, listed: view.listed ?? (() => !view.under) }));

function currentView() {
  const view = views.get(address().view);
  return view && (view.under || view.listed()) ? view : views.get("explore");
}

function render() {
  if (renderQueued) return;
  renderQueued = true;
  queueMicrotask(() => {
    renderQueued = false;
    if (data) drawPage();
    patch(document.getElementById("banners"), LIVE ? serverBanners() : outdatedBanners());
  });
}

const outdatedBanners = () => data.answers.map((answers) => answers.outdated && warning(answers.outdated));

function drawPage() {
  const view = currentView();
  const page = joined([view.id, view.page?.()], " ");
  const main = document.querySelector("main");
  const hadFocus = main.contains(document.activeElement);
  // A section opens as it was left, unless it is the one that is open.
  lastAddresses.set(view.id, here({ work: undefined, at: undefined }));
  const tab = ({ id, title }) => {
    const href = id === view.id ? link(id) : (lastAddresses.get(id) ?? link(id));
    return html("a", { key: id, href, "aria-current": id === (view.under ?? view.id) && "page" }, title);
  };
  const facts = data.columns.filter((column) => ["artist", "style"].includes(column.name));
  const sizes = facts.map((column) => counted(column.names.length, column.name === "artist" ? "painter" : "style"));
  patch(document.querySelector("header"), [
    html("h1", {}, capital(data.title)),
    html("p", { id: "summary" }, joined([counted(data.files.length, "work"), ...sizes], " · ")),
    html("nav", { "aria-label": "Sections" }, [...views.values()].filter((each) => each.listed()).map(tab)),
  ]);
  patch(main, [
    html("section", { ...scroller(page), id: `${view.id}-view`, "aria-label": view.title, tabindex: -1 }, view.draw()),
  ]);
  if (hadFocus && document.activeElement === document.body) main.firstChild.focus();
  const opened = drawWorkPanel();
  document.title = joined([opened ?? view.page?.() ?? view.title, capital(data.title)], " · ");
}

// A double click is one click: its second half would land on whatever the first has put under the pointer.
function ignoreSecondClick(event) {
  if (event.detail < 2 || !event.target.closest("a, button:not(.repeats)")) return;
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("click", ignoreSecondClick, true);
addEventListener("hashchange", render);
addEventListener("DOMContentLoaded", () => {
  if (LIVE) connect();
  else go(link(currentView().id, {}, address().params), { replace: true });
});
