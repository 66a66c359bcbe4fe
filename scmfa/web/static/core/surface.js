// A canvas that is panned and zoomed by mouse, fingers and keys. A subclass has `columns` by `rows` units to `draw`.
"use strict";

class Surface {
  constructor(label) {
    const canvas = document.createElement("canvas");
    Object.assign(this, { canvas, pointers: new Map(), fitted: true, columns: 1, rows: 1 });
    patchAttributes(canvas, {
      tabindex: 0,
      role: "application",
      "aria-label": label,
      onwheel: (event) => this.wheel(event),
      onkeydown: (event) =>
        !(event.ctrlKey || event.metaKey || event.altKey) && this.key(event.key) && event.preventDefault(),
      onpointerdown: (event) => this.press(event),
      onpointermove: (event) => this.move(event),
      onpointerup: (event) => this.release(event),
      onpointercancel: (event) => this.release(event),
    });
    new ResizeObserver(() => this.resize()).observe(canvas);
  }

  // The canvas outlives the page around it, and so keeps its place and its pictures.
  view(...overlays) {
    const mounted = (host) => {
      host.append(this.canvas);
      this.resize();
    };
    const control = (label, sign, onclick) =>
      button(sign, onclick, { class: "repeats", "aria-label": label, title: label });
    return html(
      "div",
      { class: "surface" },
      html("div", { mounted }),
      overlays,
      html(
        "div",
        { class: "zoom" },
        control("Zoom in", "+", () => this.key("+")),
        control("Zoom out", "−", () => this.key("-")),
        control("Show everything", "□", () => this.fit()),
      ),
    );
  }

  resize() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (!width || !height) return;
    Object.assign(this, { width, height });
    Object.assign(this.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    this.smallest = Math.min((0.96 * width) / this.columns, (0.96 * height) / this.rows, this.largest);
    this.look(this.x ?? 0, this.y ?? 0, this.fitted ? 0 : this.size);
    this.paint();
  }

  // The view is the size of a unit in pixels, and the point, in units, at the canvas's centre.
  look(x, y, size) {
    if (!this.smallest) return;
    this.size = clamp(size, this.smallest, this.largest);
    this.fitted = this.size === this.smallest;
    const within = (value, units, pixels) => {
      const margin = this.fitted ? units / 2 : Math.min(units / 2, (0.42 * pixels) / this.size);
      return clamp(value, margin, units - margin);
    };
    this.x = within(x, this.columns, this.width);
    this.y = within(y, this.rows, this.height);
    this.repaint();
  }

  fit() {
    this.look(0, 0, 0);
  }

  // Zoom about a point that lies (dx, dy) pixels from the centre.
  zoom(factor, dx = 0, dy = 0) {
    const size = clamp(this.size * factor, this.smallest, this.largest);
    const shift = 1 / this.size - 1 / size;
    this.look(this.x + dx * shift, this.y + dy * shift, size);
  }

  pan(dx, dy) {
    this.look(this.x + dx / this.size, this.y + dy / this.size, this.size);
  }

  fromCentre(event) {
    return [event.offsetX - this.width / 2, event.offsetY - this.height / 2];
  }

  // The left, top, right and bottom of what is in view, in units.
  bounds() {
    const [across, down] = [this.width / this.size / 2, this.height / this.size / 2];
    return [
      Math.max(this.x - across, 0),
      Math.max(this.y - down, 0),
      Math.min(this.x + across, this.columns),
      Math.min(this.y + down, this.rows),
    ];
  }

  wheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    this.zoom(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), ...this.fromCentre(event));
  }

  press(event) {
    this.canvas.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, this.fromCentre(event));
    this.travelled = this.pointers.size > 1 ? Infinity : 0;
  }

  release(event) {
    this.pointers.delete(event.pointerId);
  }

  move(event) {
    const before = this.pointers.get(event.pointerId);
    if (!before) return;
    const now = this.fromCentre(event);
    this.pointers.set(event.pointerId, now);
    const other = [...this.pointers.values()].find((spot) => spot !== now);
    const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    this.travelled += apart(now, before);
    if (other) this.zoom((apart(now, other) + 1) / (apart(before, other) + 1), ...other);
    else this.pan(before[0] - now[0], before[1] - now[1]);
  }

  // Says whether the key means anything here.
  key(name) {
    if (name in ARROWS) this.step(...ARROWS[name]);
    else if (name === "+" || name === "=") this.zoomByKey(1.6);
    else if (name === "-") this.zoomByKey(1 / 1.6);
    else if (name === "0") this.fit();
    else return false;
    return true;
  }

  step(right, down) {
    this.pan(60 * right, 60 * down);
  }

  zoomByKey(factor) {
    this.zoom(factor);
  }

  load(src, onload = () => this.repaint()) {
    return Object.assign(new Image(), { src, onload });
  }

  repaint() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      if (this.size) this.paint();
    });
  }

  paint() {
    const [pen, scale] = [this.canvas.getContext("2d"), this.size * devicePixelRatio];
    pen.resetTransform();
    pen.clearRect(0, 0, this.canvas.width, this.canvas.height);
    pen.setTransform(
      scale,
      0,
      0,
      scale,
      this.canvas.width / 2 - this.x * scale,
      this.canvas.height / 2 - this.y * scale,
    );
    Object.assign(pen, { imageSmoothingEnabled: true, imageSmoothingQuality: "medium" });
    this.draw(pen, scale);
  }
}
