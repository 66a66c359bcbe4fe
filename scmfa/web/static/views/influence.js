// The influence view: who paints like whom, who may have drawn on whom, and the families of styles.
"use strict";

// Until the slider is moved, these are exactly the edges of `scmfa influence`.
const edgesFrom = memo((least) => {
  const { edges, weaker } = data.influence;
  return least === undefined ? edges : [...edges, ...weaker].filter((edge) => edge.correlation >= least);
});
const chosenLeast = () => (Number.isFinite(Number(param("least"))) ? Number(param("least")) : undefined);

function edgeDetail(edge) {
  const { correlation, stability, works } = edge;
  const likeness =
    correlation > 0
      ? `Likeness ${correlation.toFixed(2)}, of at most 1.`
      : `These do not look alike: their likeness is ${correlation.toFixed(2)}.`;
  const holds =
    stability !== null &&
    ` It reaches ${data.influence.threshold} in ${percent(stability)} of trials with the works drawn at random.`;
  return html(
    "div",
    { id: "edge" },
    html("h2", {}, edgeName(edge)),
    note(likeness, holds),
    correlation > 0 && works.map(pairOfWorks),
  );
}

// The side panel. It comes first for the keyboard, and its list of painters reaches everything that the arcs do.
function painterPanel(...children) {
  const node = nodeNamed(param("name"));
  const names = data.influence.nodes.map(({ name }) => [name, name]).sort(([a], [b]) => alphabetical(a, b));
  const choose = (name) => go(here({ name, other: undefined }));
  return html(
    "aside",
    { class: "first" },
    html(
      "div",
      { class: "row" },
      select("Show the links of", [["", "Choose a name"], ...names], node?.name ?? "", choose),
      node && painterColumn() && painterNode(node.name) && quiet("Their page", link("painters", { name: node.name })),
    ),
    children,
  );
}

function ownLinks(node, edges, chosen) {
  const entry = (edge) =>
    html(
      "a",
      { key: edgeName(edge), href: edgeLink(edge), "aria-current": edge === chosen && "true" },
      html("span", {}, edgeName(edge)),
      edge.correlation.toFixed(2),
    );
  if (edges.length)
    return [html("h3", {}, counted(edges.length, "link")), html("div", { class: "ranking" }, edges.map(entry))];
  return [
    note("No link is this strong."),
    influencesOf({ ...node, sources: [], followers: [] }, (name) => here({ name })),
  ];
}

function likenessSlider(edges) {
  const { nodes, threshold, weaker } = data.influence;
  const [least, clusters] = [chosenLeast() ?? threshold, clustersOf(edges)];
  const linked = clusters.reduce((total, cluster) => total + cluster.nodes.length, 0);
  const strongest = data.influence.edges[0] ?? weaker[0];
  const status = edges.length
    ? `${counted(edges.length, "link")} in ${counted(clusters.length, "cluster")}, among ${linked} of ${nodes.length}`
    : `No pair reaches ${least}. ${strongest ? `The strongest is ${edgeName(strongest)}, at ${strongest.correlation.toFixed(2)}.` : "None of them look alike."}`;
  const min = Math.min(Math.ceil(100 * threshold), Math.floor(100 * (weaker.at(-1)?.correlation ?? 1)));
  const oninput = (event) => adjust("least", here({ least: event.target.value / 100 }));
  return html(
    "div",
    { class: "slider" },
    html("label", { for: "threshold" }, "Least likeness"),
    html("input", {
      type: "range",
      id: "threshold",
      min,
      max: 100,
      value: Math.round(100 * least),
      "aria-valuetext": least,
      oninput,
    }),
    html("output", { for: "threshold" }, `${least}`),
    html("span", { id: "graph-status", class: "note", role: "status" }, status),
    !edges.length &&
      weaker.length &&
      quiet(
        "Show the strongest links",
        here({ least: Math.floor(100 * weaker.slice(0, Math.ceil(nodes.length / 2)).at(-1).correlation) / 100 }),
      ),
  );
}

function resemblancePart() {
  const [edges, node] = [edgesFrom(chosenLeast()), nodeNamed(param("name"))];
  const own = node ? edges.filter((edge) => endsOf(edge).includes(node.name)) : edges;
  const chosen = own.find((edge) => endsOf(edge).includes(param("other"))) ?? own[0];
  const { column } = data.influence;
  return html(
    "div",
    { class: "split" },
    painterPanel(node && ownLinks(node, own, chosen), chosen && edgeDetail(chosen)),
    html(
      "div",
      {},
      html(
        "h2",
        {},
        column === "artist" ? "Who paints like whom" : `Resemblance by ${columnTitle(column).toLowerCase()}`,
      ),
      note(
        "An arc joins two bodies of work that look alike on average. Choose a name to see its links, and the works behind them. ",
        edges.some(isUnsure) && "A dashed arc might not hold with other works. ",
        edges.some((edge) => edge.correlation <= 0) &&
          "A dotted arc joins two that do not look alike, and is there because the least likeness is so low. ",
        edges.some((edge) => edge.dated) && "Arrows run from earlier to later. ",
        influenceNotes(),
      ),
      likenessSlider(edges),
      html(
        "div",
        { class: "clusters" },
        clustersOf(edges).map((cluster) => arcDiagram(cluster, chosen)),
      ),
    ),
  );
}

function timePart() {
  const node = nodeNamed(param("name"));
  return html(
    "div",
    { class: "split" },
    painterPanel(
      node
        ? influencesOf(node, (name) => here({ name }))
        : note("Choose a painter to see all their links, and the works behind them."),
    ),
    html(
      "div",
      {},
      html("h2", {}, "Who may have drawn on whom"),
      note(
        "A bar spans a painter's working years. An arrow comes from their likeliest source, by look and by date. ",
        influenceNotes(),
      ),
      timelineDiagram(),
    ),
  );
}

function drawInfluence() {
  const parts = [
    data.influence?.timeline && { id: "time", title: "In time", draw: timePart },
    data.influence && { id: "resemblance", title: "Resemblance", draw: resemblancePart },
    data.styles && { id: "styles", title: "Styles", draw: stylesPart },
  ].filter(Boolean);
  const shown = parts.find((part) => part.id === param("part")) ?? parts[0];
  return [
    parts.length > 1 && tabs(parts.map((part) => [here({ part: part.id }), part === shown, part.title])),
    shown.draw(),
  ];
}

addView("influence", { title: "Influence", listed: () => Boolean(data.influence ?? data.styles), draw: drawInfluence });
