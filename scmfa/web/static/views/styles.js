// The families of styles, and the styles on a plane where those that look alike lie close.
"use strict";

const [PLANE_WIDTH, PLANE_HEIGHT] = [680, 520];

function stylePlane() {
  const styles = data.styles.flatMap((family, code) => family.map((style) => ({ ...style, code })));
  const scale = (axis, start, length) => {
    const values = styles.map((style) => style.place[axis]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return (style) => start + length * (high > low ? (style.place[axis] - low) / (high - low) : 0.5);
  };
  const [x, y] = [scale(0, 20, PLANE_WIDTH - 170), scale(1, PLANE_HEIGHT - 50, 80 - PLANE_HEIGHT)];
  // From the top down, a name that would cover another moves below it.
  const names = [];
  const dot = (style) => {
    const name = { left: x(style) + 11, right: x(style) + 11 + 7.5 * style.name.length, y: y(style) + 5 };
    for (const other of names)
      if (other.left - 18 < name.right && name.left < other.right && name.y < other.y + 16) name.y = other.y + 16;
    names.push(name);
    return [
      svg("circle", { cx: x(style), cy: y(style), r: 6, fill: `rgb(${labelColor(style.code)})` }),
      svg("text", { x: name.left, y: name.y }, style.name),
    ];
  };
  const attributes = {
    class: "plane",
    viewBox: `0 0 ${PLANE_WIDTH} ${PLANE_HEIGHT}`,
    role: "img",
    "aria-label": "The styles, with those that look alike close together",
  };
  return svg("svg", attributes, styles.sort((a, b) => y(a) - y(b)).map(dot));
}

function stylesPart() {
  const family = (styles, code) =>
    html(
      "ul",
      { class: "family", style: `--color:rgb(${labelColor(code)})` },
      styles.map((style) => nodeRow(style)),
    );
  return html(
    "div",
    { class: "lead" },
    html("h2", {}, "Families of styles"),
    note(
      "Styles grouped by their average look, each with its most typical works. On the plane, only nearness has a meaning.",
    ),
    html("div", { class: "beside" }, html("div", {}, data.styles.map(family)), stylePlane()),
  );
}
