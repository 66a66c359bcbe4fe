// The resemblance graph, as one arc diagram for each cluster.
"use strict";

const NODE_HEIGHT = 60;
const [ARCS_WIDTH, ARCS_AXIS] = [132, 124];
let hoveredEdge;

// The clusters that the edges make, the largest first, each with alike painters adjacent.
const clustersOf = memo((edges) => {
  const parents = data.influence.nodes.map((_, node) => node);
  const root = (node) => (parents[node] === node ? node : (parents[node] = root(parents[node])));
  for (const edge of edges) parents[root(edge.source)] = root(edge.target);
  const clusters = parents.map(() => ({ nodes: [], edges: [] }));
  for (const node of data.influence.order) clusters[root(node)].nodes.push(node);
  for (const edge of edges) clusters[root(edge.source)].edges.push(edge);
  return clusters.filter((cluster) => cluster.edges.length).sort((a, b) => b.nodes.length - a.nodes.length);
});

const endsOf = (edge) => [edge.source, edge.target].map((node) => data.influence.nodes[node].name);
const isUnsure = (edge) => (edge.stability ?? 1) < 0.5;
const edgeName = (edge) => endsOf(edge).join(edge.dated ? " → " : " and ");

function edgeLink(edge) {
  const ends = endsOf(edge);
  const name = ends.includes(param("name")) ? param("name") : ends[0];
  return here({ name, other: ends.find((end) => end !== name) });
}

function nodeRow({ name, size, dates, works }, href) {
  return html(
    "li",
    { key: name, class: href && name === param("name") && "chosen" },
    html(
      href ? "a" : "div",
      { class: "name", href, title: name },
      html("span", {}, name),
      html("small", {}, sizeAndDates(size, dates)),
    ),
    strip(works),
  );
}

// How far a point is from an arc, which is the left half of an ellipse. Exact enough near the arc.
function distanceToArc({ reach, middle, half }, x, y) {
  const [u, v] = [Math.min(x - ARCS_AXIS, 0) / reach, (y - middle) / half];
  const level = Math.hypot(u, v);
  return (Math.abs(level - 1) * level) / Math.hypot(u / reach, v / half);
}

function arcDiagram({ nodes, edges }, chosenEdge) {
  const heightOf = new Map(nodes.map((node, place) => [node, (place + 0.5) * NODE_HEIGHT]));
  const span = (edge) => Math.abs(heightOf.get(edge.source) - heightOf.get(edge.target));
  const longest = edges.reduce((most, edge) => Math.max(most, span(edge)), 0);
  const arcs = edges.map((edge) => {
    const [from, to] = [heightOf.get(edge.source), heightOf.get(edge.target)];
    const reach = Math.min(span(edge) / 2, (ARCS_AXIS - 8) * (span(edge) / longest) ** 0.6);
    return {
      edge,
      from,
      to,
      reach,
      middle: (from + to) / 2,
      half: span(edge) / 2,
      own: endsOf(edge).includes(param("name")),
    };
  });
  // Arcs overlap, so the pointer takes the nearest, and one of the chosen painter's before another's.
  const edgeAt = (event) => {
    const { left, top } = event.currentTarget.getBoundingClientRect();
    const distances = arcs.map((arc) => [
      distanceToArc(arc, event.clientX - left, event.clientY - top) - 0.5 * arc.own,
      arc.edge,
    ]);
    return distances.filter(([distance]) => distance < 8).sort((a, b) => a[0] - b[0])[0]?.[1];
  };
  const hover = (edge) => edge !== hoveredEdge && render((hoveredEdge = edge));
  const draw = ({ edge, from, to, reach, middle, half, own }) => {
    const onward = Math.sign(to - from);
    const states = {
      edge: true,
      own,
      chosen: edge === chosenEdge,
      hovered: edge === hoveredEdge,
      unsure: isUnsure(edge),
      unlike: edge.correlation <= 0,
    };
    return svg(
      "g",
      {
        class: Object.keys(states)
          .filter((name) => states[name])
          .join(" "),
        style: `--weight:${0.8 + 4 * Math.max(edge.correlation, 0) ** 4}px`,
        "data-name": edgeName(edge),
      },
      svg("path", {
        class: "line",
        d: `M${ARCS_AXIS} ${from}A${reach} ${half} 0 0 ${from < to ? 0 : 1} ${ARCS_AXIS} ${to}`,
      }),
      edge.dated &&
        svg("path", { class: "head", d: `M${ARCS_AXIS - reach} ${middle + 6 * onward}l-5 ${-11 * onward}h10z` }),
    );
  };
  return html(
    "div",
    { class: "cluster" },
    svg(
      "svg",
      {
        width: ARCS_WIDTH,
        height: nodes.length * NODE_HEIGHT,
        class: joined([edges.includes(hoveredEdge) && "pointing", param("name") && "choice"], " "),
        "aria-hidden": "true",
        onpointermove: (event) => void hover(edgeAt(event)),
        onpointerleave: () => void hover(undefined),
        onclick: (event) => edgeAt(event) && go(edgeLink(edgeAt(event))),
      },
      svg("title", {}, edges.includes(hoveredEdge) && edgeName(hoveredEdge)),
      arcs.sort((a, b) => a.own - b.own).map(draw),
      nodes.map((node) => svg("circle", { cx: ARCS_AXIS, cy: heightOf.get(node), r: 3.5 })),
    ),
    html(
      "ul",
      {},
      nodes
        .map((node) => data.influence.nodes[node])
        .map((node) => nodeRow(node, here({ name: node.name, other: undefined }))),
    ),
  );
}
