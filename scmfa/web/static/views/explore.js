// The collection, on the wall or as a list, with what the filters and the app's searches leave of it.
"use strict";

const wall = new Wall();
const byText = (texts) => (a, b) => !texts[a] - !texts[b] || alphabetical(texts[a] ?? "", texts[b] ?? "");
const byYear = (a, b) => !data.years[a] - !data.years[b] || (data.years[a]?.[0] ?? 0) - (data.years[b]?.[0] ?? 0);
const ORDERS = {
  painter: { label: "By painter", cells: "painters" },
  title: { label: "By title", cells: "titles" },
  date: { label: "By date", cells: "years", compare: byYear },
  number: { label: "By accession number", cells: "accessions" },
};
let shownOnMap;

const usefulOrders = memo(() => Object.entries(ORDERS).filter(([, order]) => data[order.cells].some(Boolean)));
const inOrder = memo((works, order) => (order ? [...works].sort(order.compare ?? byText(data[order.cells])) : works));

const lightWall = memo((works, shown, colored) => {
  const lit = new Set(works).add(shown);
  const colorOf = (work) => (colored?.codes[work] >= 0 ? labelColor(colored.codes[work]) : undefined);
  wall.hang(data.wall, (work) => lit.has(work), colorOf);
});

function mapLink(work) {
  const href = link(
    "explore",
    { at: idOf(work), as: "wall", work: undefined },
    address().view === "explore" ? address().params : "",
  );
  return data.wall && quiet("Show on the map", href, { onclick: () => (shownOnMap = undefined) });
}

function wallPart(works) {
  const shown = workWith(param("at"));
  lightWall(works, shown, param("colour") && legendColumn());
  // The canvas has its size only once the page is drawn.
  if (shown !== undefined && param("at") !== shownOnMap && !param("work"))
    requestAnimationFrame(() => wall.goTo(shown));
  if (!param("work")) shownOnMap = param("at");
  const [first, ...rest] = wall.pointed === undefined ? [] : captionOf(wall.pointed);
  return wall.view(
    html("p", { class: "pointed", "aria-live": "polite" }, first, rest.length && html("small", {}, rest.join(" · "))),
  );
}

function toolbar(onWall, isRanked) {
  const orders = [
    ["", isRanked ? "Best match first" : "In the catalogue's order"],
    ...usefulOrders().map(([name, order]) => [name, order.label]),
  ];
  const ways = [
    ["wall", "Map"],
    ["list", "List"],
  ].map(([as, label]) => [here({ as }), onWall === (as === "wall"), label]);
  return html(
    "div",
    { class: "toolbar" },
    searchBox("q", "Search the catalogue", { id: "search" }),
    LIVE && rankingControls(),
    html(
      "div",
      { class: "ways" },
      !onWall && select("Order", orders, param("sort") ?? "", (sort) => go(here({ sort }))),
      data.wall && tabs(ways, "switch"),
    ),
  );
}

function drawExplore() {
  const filtered = filteredWorks();
  const ranking = LIVE && rankedWorks(filtered.found);
  const works = ranking ? ranking.works : filtered.found;
  const narrowed = ranking || activeFilters().length > 0;
  const onWall = Boolean(data.wall) && (param("as") ?? (ranking ? "list" : "wall")) === "wall";
  const key = here({ work: undefined, at: undefined, by: undefined, colour: undefined });
  const tally = html(
    "div",
    { class: "tally" },
    html(
      "span",
      { id: "matches", role: "status" },
      ranking ? ranking.status : `${number(works.length)} of ${counted(data.files.length, "work")}`,
    ),
    html("ul", { class: "chips" }, LIVE && rankingChips(), filterChips()),
    quiet("Clear", link("explore", { as: param("as"), by: param("by"), colour: param("colour") })),
  );
  const results = html(
    "div",
    { ...scroller(key), id: "results", class: ranking?.waiting && "waiting" },
    ranking?.error && warning(ranking.error),
    !works.length && !ranking && note("No work matches. Try fewer words, or remove a filter."),
    gallery(key, inOrder(works, !onWall && ORDERS[param("sort")]), ranking ? rankedTile : thumbnail),
    filtered.partial.length &&
      quiet(
        `Also show ${counted(filtered.partial.length, "work")} with these letters inside a word`,
        here({ partial: "on" }),
        { class: "quiet more" },
      ),
  );
  const hint = note(
    "Works that look alike hang together. Drag to move, scroll or pinch to zoom, and click a work to open it.",
  );
  return [
    toolbar(onWall, ranking || param("q")),
    html(
      "div",
      { class: "browser" },
      narrowed && tally,
      html("aside", {}, yearFilter(), labelFilter(onWall), onWall && (narrowed ? results : hint)),
      onWall ? wallPart(works) : results,
    ),
  ];
}

addView("explore", { title: "Explore", draw: drawExplore });
