// The influence view: the graph as one arc diagram a cluster, the works behind an edge, and the styles.
"use strict";

const NODE_HEIGHT = 60;

// The clusters that the edges make, the largest first, each with its nodes in the stored order.
function clustersOf(edges) {
  const parents = REPORT.influence.nodes.map((_, node) => node);
  const root = (node) => (parents[node] === node ? node : (parents[node] = root(parents[node])));
  for (const edge of edges) parents[root(edge.source)] = root(edge.target);
  const clusters = parents.map(() => ({ nodes: [], edges: [] }));
  for (const node of REPORT.influence.order) clusters[root(node)].nodes.push(node);
  for (const edge of edges) clusters[root(edge.source)].edges.push(edge);
  return clusters.filter((cluster) => cluster.edges.length).sort((a, b) => b.nodes.length - a.nodes.length);
}

function edgeName(edge) {
  const { nodes } = REPORT.influence;
  return `${nodes[edge.source].name} ${edge.dated ? "→" : "and"} ${nodes[edge.target].name}`;
}

function nodeRow({ name, size, year, works }) {
  return html(
    "li",
    {},
    html("div", { class: "name", title: name }, html("span", {}, name), html("small", {}, counted(size, "work"), year && ` · ${year}`)),
    html("div", { class: "strip" }, works.map((work) => thumbnail(work))),
  );
}

function arcDiagram({ nodes, edges }, stabilityOf, choose) {
  const heightOf = new Map(nodes.map((node, place) => [node, (place + 0.5) * NODE_HEIGHT]));
  const span = (edge) => Math.abs(heightOf.get(edge.source) - heightOf.get(edge.target));
  const longest = Math.max(...edges.map(span));
  const [width, axis] = [132, 124];
  const arcs = edges.map((edge) => {
    const [from, to] = [heightOf.get(edge.source), heightOf.get(edge.target)];
    const reach = Math.min(span(edge) / 2, (axis - 8) * (span(edge) / longest) ** 0.6);
    const d = `M${axis} ${from}A${reach} ${span(edge) / 2} 0 0 ${from < to ? 0 : 1} ${axis} ${to}`;
    const [apex, middle, onward] = [axis - reach, (from + to) / 2, Math.sign(to - from)];
    const label = `${edgeName(edge)}, ${edge.correlation.toFixed(2)}`;
    const press = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      choose(edge);
    };
    const style = `--weight:${0.8 + 4 * Math.max(edge.correlation, 0) ** 4}px`;
    edge.arc = svg(
      "g",
      { class: "edge", style, tabindex: 0, role: "button", "aria-label": label, onclick: () => choose(edge), onkeydown: press },
      svg("title", {}, label),
      svg("path", { class: "reach", d }),
      svg("path", { class: stabilityOf(edge) < 0.5 ? "line unsure" : "line", d }),
      edge.dated && svg("path", { class: "head", d: `M${apex} ${middle + 6 * onward}l-5 ${-11 * onward}h10z` }),
    );
    return [span(edge), edge.arc];
  });
  return html(
    "div",
    { class: "cluster" },
    svg(
      "svg",
      { width, height: nodes.length * NODE_HEIGHT },
      arcs.sort((a, b) => b[0] - a[0]).map(([, arc]) => arc),
      nodes.map((node) => svg("circle", { cx: axis, cy: heightOf.get(node), r: 3.5 })),
    ),
    html("ul", {}, nodes.map((node) => nodeRow(REPORT.influence.nodes[node]))),
  );
}

function edgeDetail(edge, stability, threshold) {
  const [source, target] = [edge.source, edge.target].map((node) => REPORT.influence.nodes[node].name);
  return [
    html("h2", {}, edgeName(edge)),
    note(`Correlation ${edge.correlation.toFixed(2)}. It reaches ${threshold} in ${percent(stability)} of bootstrap samples.`),
    edge.works.map(([a, b]) => html("div", { class: "pair" }, thumbnail(a, source), thumbnail(b, target))),
  ];
}

function graphPart() {
  const { column, nodes, edges, lowest, start } = REPORT.influence;
  const slider = html("input", { type: "range", id: "threshold", min: lowest, max: 100, value: start, oninput: update });
  const reading = html("output", { for: "threshold" });
  const status = html("span", { id: "graph-status", class: "note", role: "status" });
  const diagrams = html("div", { class: "clusters" });
  const detail = html("aside", { id: "edge", "aria-live": "polite" });
  const stabilityOf = (edge) => (edge.stability[slider.value - lowest] ?? 0) / 100;
  let chosen;

  function show(edge) {
    chosen?.arc.classList.remove("chosen");
    chosen = edge;
    chosen?.arc.classList.add("chosen");
    replace(detail, edge && edgeDetail(edge, stabilityOf(edge), reading.value));
    detail.scrollTop = 0;
  }

  function update() {
    reading.value = (slider.value / 100).toFixed(2);
    slider.setAttribute("aria-valuetext", reading.value);
    const passing = edges.filter((edge) => edge.correlation >= slider.value / 100);
    const clusters = clustersOf(passing);
    const linked = clusters.reduce((total, cluster) => total + cluster.nodes.length, 0);
    status.textContent = passing.length
      ? `${counted(passing.length, "link")} in ${counted(clusters.length, "cluster")}, among ${linked} of ${nodes.length}`
      : `No pair reaches ${reading.value}. The strongest is ${edgeName(edges[0])}, at ${edges[0].correlation.toFixed(2)}.`;
    replace(diagrams, clusters.map((cluster) => arcDiagram(cluster, stabilityOf, show)));
    show(passing.includes(chosen) ? chosen : passing[0]);
  }

  update();
  return html(
    "div",
    { class: "split" },
    html(
      "div",
      {},
      html("h2", {}, column === "artist" ? "Who paints like whom" : `Resemblance by ${column}`),
      note(
        "An arc joins two bodies of work that look alike on average. Click it to see the works behind it. ",
        "A dashed arc holds in under half of the bootstrap samples. ",
        edges.some((edge) => edge.dated) && "Arrows run from earlier to later. ",
        "Resemblance is not proof of influence.",
      ),
      html("div", { class: "slider" }, html("label", { for: "threshold" }, "Correlation"), slider, reading, status),
      diagrams,
    ),
    detail,
  );
}

function stylesPart() {
  const families = REPORT.styles.map((nodes) => html("ul", { class: "family" }, nodes.map(nodeRow)));
  return html(
    "div",
    { class: "styles" },
    html("h2", {}, "Families of styles"),
    note("Styles grouped by their average look, each with its most typical works."),
    html(
      "div",
      { class: "beside" },
      html("div", {}, families),
    ),
  );
}

if (REPORT.influence || REPORT.styles) {
  addView("influence", "Influence", (section) => replace(section, REPORT.influence && graphPart(), REPORT.styles && stylesPart()));
}
