// An outline on a picture, whose corners are moved by dragging or with the arrow keys.
// Corners are [x, y] as shares of the picture, clockwise from the top left.
"use strict";

const WHOLE_PICTURE = [
  [0, 0],
  [1, 0],
  [1, 1],
  [0, 1],
];
const CORNER_NAMES = ["Top left", "Top right", "Bottom right", "Bottom left"];
const CORNER_STEP = 0.01;
let movedCorners;

const sharesText = (shares) => shares.map((share) => Number(share.toFixed(4))).join(",");
const boxCorners = ([left, top, right, bottom]) => [
  [left, top],
  [right, top],
  [right, bottom],
  [left, bottom],
];

// So many numbers with commas between, or else undefined.
function sharesIn(text, count) {
  const shares = text?.split(",").map(Number);
  return shares?.length === count && shares.every(Number.isFinite) ? shares : undefined;
}

// `keep(corners)` is called when a move ends. The neighbours of a `rectangle`'s corner follow it.
function cornerEditor(id, given, keep, rectangle = false) {
  const present = () => movedCorners ?? given;
  const moveTo = (corner, x, y) => {
    const point = [clamp(x, 0, 1), clamp(y, 0, 1)];
    // Corners 0 and 1 share their height, as 2 and 3 do, and 0 and 3 their side.
    const follow = ([ownX, ownY], other) => [
      other === 3 - corner ? point[0] : ownX,
      other === (corner ^ 1) ? point[1] : ownY,
    ];
    movedCorners = present().map((own, other) => (other === corner ? point : rectangle ? follow(own, other) : own));
    render();
  };
  const finish = () => {
    if (movedCorners) keep(movedCorners);
    movedCorners = undefined;
  };
  const handle = ([x, y], corner) =>
    html("button", {
      type: "button",
      class: "handle repeats",
      style: `left:${100 * x}%;top:${100 * y}%`,
      "aria-label": `${CORNER_NAMES[corner]} corner. Arrow keys move it.`,
      onpointerdown: (event) => event.target.setPointerCapture(event.pointerId),
      onpointermove: (event) => {
        if (!event.target.hasPointerCapture(event.pointerId)) return;
        const frame = event.target.parentNode.getBoundingClientRect();
        moveTo(corner, (event.clientX - frame.left) / frame.width, (event.clientY - frame.top) / frame.height);
      },
      onpointerup: finish,
      onpointercancel: finish,
      onkeydown: (event) => {
        if (!(event.key in ARROWS) || event.altKey) return;
        event.preventDefault();
        moveTo(corner, ...present()[corner].map((share, axis) => share + CORNER_STEP * ARROWS[event.key][axis]));
      },
      onkeyup: finish,
    });
  const outline = present() && `M${present().join("L")}z`;
  const sized = (event) =>
    event.target.parentNode.style.setProperty("--aspect", event.target.naturalWidth / event.target.naturalHeight);
  return html(
    "div",
    { class: "easel" },
    html(
      "div",
      { key: id, class: "outlined" },
      picture(pictureUrl(id, { size: 1200 }), pictureName(id), { loading: "eager", onload: sized }),
      outline &&
        svg(
          "svg",
          { viewBox: "0 0 1 1", preserveAspectRatio: "none" },
          svg("path", { class: "shade", d: `M0 0H1V1H0z${outline}` }),
          svg("path", { class: "outline", d: outline }),
        ),
      present()?.map(handle),
    ),
  );
}
