// The painters, and a page for each: their works in time, and whom they may have drawn on and influenced.
"use strict";

const painterColumn = () => columnNamed("artist") ?? columnNamed("label");
const nodeNamed = (name) => data.influence?.nodes.find((node) => node.name === name);
const painterNode = (name) => (data.influence?.column === painterColumn().name ? nodeNamed(name) : undefined);

// Up to three works that show what a label looks like.
function typicalWorks(task, label) {
  const column = columnNamed(task);
  const nodes = task === data.influence?.column ? data.influence.nodes : task === "style" ? data.styles?.flat() : [];
  return (
    nodes?.find((node) => node.name === label)?.works ?? (column && worksByLabel(column).get(label)?.slice(0, 3)) ?? []
  );
}

const sizeAndDates = (size, dates) => joined([counted(size, "work"), dates], " · ").replace(" · works of", " of");

// The painter's life if that is known, or else the years of the works.
function painterFacts(name, works) {
  const years = works.flatMap((work) => data.years[work] ?? []).sort((a, b) => a - b);
  return sizeAndDates(
    works.length,
    painterNode(name)?.dates ?? (years.length && `works of ${yearsName([years[0], years.at(-1)])}`),
  );
}

function painterIndex() {
  const painters = worksByLabel(painterColumn());
  const names = search(param("q"), [...painters.keys()], searchable).found;
  const card = (name) =>
    html(
      "a",
      { key: name, class: "thumbnail", href: link("painters", { name }) },
      html(
        "span",
        { class: "mount" },
        picture(pictureUrl(idOf(typicalWorks(painterColumn().name, name)[0] ?? painters.get(name)[0]))),
      ),
      html("span", { class: "caption" }, name),
      html("span", { class: "caption" }, painterFacts(name, painters.get(name))),
    );
  return [
    html("div", { class: "lead" }, searchBox("q", "Find a painter")),
    !names.length && note("No painter has that name."),
    paged(`painters ${param("q")}`, "gallery painters", names, card, 2 * PAGE_LENGTH),
  ];
}

function worksInTime(name, works) {
  const decades = new Map();
  for (const work of [...works].sort(byYear)) {
    const decade = data.years[work] ? `${yearName(10 * Math.floor(data.years[work][0] / 10))}s` : "Undated";
    if (!decades.has(decade)) decades.set(decade, []);
    decades.get(decade).push(work);
  }
  if (decades.size === 1 && decades.has("Undated")) return gallery(`painter ${name}`, works);
  const row = ([decade, own]) =>
    html("li", {}, html("h3", {}, decade), html("div", {}, gallery(`painter ${name} ${decade}`, own)));
  return html("ol", { class: "decades" }, [...decades].map(row));
}

// The slider has its own words for a threshold that no pair reaches.
const influenceNotes = () => data.influence.notes.filter((text) => !text.startsWith("No pair")).join(" ");

// Two works, one of each of two painters.
const pairOfWorks = ([a, b]) =>
  html(
    "div",
    { class: "likeness" },
    html("div", { class: "pair" }, thumbnail(a), thumbnail(b)),
    compareLink(idOf(a), idOf(b)),
  );

// `addressOf(name)` is where another painter's name leads.
function influencesOf(node, addressOf) {
  const entry = ({ node: other, works }) => {
    const { name, dates } = data.influence.nodes[other];
    return html(
      "li",
      { key: name },
      html("a", { class: "name", href: addressOf(name) }, name),
      dates && html("small", {}, ` ${dates}`),
      works.slice(0, 1).map(pairOfWorks),
    );
  };
  const list = (title, links) =>
    links.length && [html("h3", {}, title), html("ol", { class: "links" }, links.map(entry))];
  const isDirected = node.sources.length + node.followers.length > 0;
  return [
    list("May have drawn on", node.sources),
    list("May have influenced", node.followers),
    !isDirected && (list("Looks closest to", node.nearest) || note("No other painter here looks alike.")),
  ];
}

function painterPage(name) {
  const [column, node] = [painterColumn(), painterNode(name)];
  const works = worksByLabel(column).get(name);
  if (!works)
    return html(
      "div",
      { class: "lead" },
      html("h2", {}, name),
      note("No work is under this name now."),
      quiet("All painters", link("painters")),
    );
  const near = allWorks().filter((work) => !labelOf(column, work) && data.painters[work]?.includes(name));
  return html(
    "div",
    { class: "split" },
    html(
      "div",
      {},
      html("h2", {}, name),
      note(painterFacts(name, works)),
      actions(
        quiet("All painters", link("painters")),
        quiet("Explore these works", link("explore", { [TICKED + column.name]: name })),
      ),
      worksInTime(name, works),
      near.length && [html("h3", {}, "Workshop, followers and uncertain works"), gallery(`near ${name}`, near)],
    ),
    node &&
      html(
        "aside",
        { class: "flowing" },
        html("h2", {}, data.influence.dated ? "Influences" : "Resemblance"),
        note(influenceNotes()),
        influencesOf(node, (other) => link("painters", { name: other })),
      ),
  );
}

addView("painters", {
  get title() {
    return painterColumn()?.name === "label" ? "Folders" : "Painters";
  },
  listed: () => Boolean(painterColumn()),
  page: () => param("name"),
  draw: () => (param("name") ? painterPage(param("name")) : painterIndex()),
});
