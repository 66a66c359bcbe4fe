// The painters along the years, with an arrow from each one's likeliest source. A chosen painter has all of theirs.
"use strict";

const [TIMELINE_ROW, NAME_ROOM] = [24, 160];

// Round values that divide a range into at most `most` steps.
function ticksOf(low, high, most) {
  const step = [1, 2, 5, 10, 20, 25, 50, 100, 200, 500].find((each) => (high - low) / each <= most) ?? 1000;
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, place) => (first + place) * step);
}

function timelineDiagram() {
  const { nodes, timeline } = data.influence;
  const fullWidth = Math.min(innerWidth, 860);
  const years = timeline.nodes.flatMap((node) => nodes[node].active);
  const [first, last] = [Math.min(...years) - 5, Math.max(...years) + 5];
  const x = (year) => 20 + ((fullWidth - NAME_ROOM - 20) * (year - first)) / (last - first);
  const rows = new Map(timeline.nodes.map((node, place) => [node, (place + 0.7) * TIMELINE_ROW]));
  const height = (rows.size + 0.5) * TIMELINE_ROW;
  const chosen = nodes.indexOf(nodeNamed(param("name")));
  const arrows = nodes[chosen]
    ? [
        ...nodes[chosen].sources.map(({ node }) => [node, chosen]),
        ...nodes[chosen].followers.map(({ node }) => [chosen, node]),
      ]
    : timeline.arrows;

  const arrow = ([source, follower]) => {
    const [from, top, to, bottom] = [
      x(nodes[source].active[0]) + 2,
      rows.get(source),
      x(nodes[follower].active[0]),
      rows.get(follower),
    ];
    return svg(
      "g",
      {
        class: source === chosen ? "edge hovered" : follower === chosen ? "edge chosen" : "edge",
        style: "--weight:0.7px",
      },
      svg("path", { class: "line", d: `M${from} ${top}Q${Math.min(from, to - 22)} ${bottom} ${to - 6} ${bottom}` }),
      svg("path", { class: "head", d: `M${to} ${bottom}l-7 -3.5v7z` }),
    );
  };
  const bar = ([node, y]) => {
    const { name, active, dates } = nodes[node];
    const width = Math.max(x(active[1]) - x(active[0]), 4);
    return svg(
      "a",
      { href: here({ name, other: undefined }), class: node === chosen && "chosen", "aria-label": `${name}, ${dates}` },
      svg("title", {}, `${name}, ${dates}`),
      svg("rect", { x: x(active[0]), y: y - 3, width, height: 6 }),
      svg("text", { x: x(active[0]) + width + 7, y: y + 4 }, name),
    );
  };
  const ticks = ticksOf(first, last, (fullWidth - NAME_ROOM) / 60);
  return html(
    "div",
    { class: "timeline" },
    svg(
      "svg",
      { class: "axis", viewBox: `0 0 ${fullWidth} 26` },
      ticks.map((year) => svg("text", { x: x(year), y: 18 }, yearName(year))),
    ),
    svg(
      "svg",
      { viewBox: `0 0 ${fullWidth} ${height}` },
      ticks.map((year) => svg("path", { class: "rule", d: `M${x(year)} 0V${height}` })),
      arrows.filter((ends) => ends.every((node) => rows.has(node))).map(arrow),
      [...rows].map(bar),
    ),
  );
}
