// The wall of pictures on a canvas: panning, zooming, and pictures at three levels of detail.
"use strict";

const LARGEST_CELL = 340;
const CACHED_FILES = 500;
const UNDERLINED_FROM = 44;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

class Wall {
  // `onPoint(work)` hears which work the pointer or the keyboard is on, or undefined.
  constructor(canvas, onPoint) {
    Object.assign(this, REPORT.wall, { canvas, onPoint, files: new Map(), pointers: new Map(), cursor: -1 });
    this.rows = Math.ceil(this.cells.length / this.columns);
    this.overview = this.load("wall/overview.webp");
    this.tints = html("canvas", { width: this.columns, height: this.rows });
    this.fitted = true;
    new ResizeObserver(() => this.resize()).observe(canvas);
    canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    canvas.addEventListener("keydown", (event) => this.key(event));
    canvas.addEventListener("pointerdown", (event) => this.press(event));
    canvas.addEventListener("pointermove", (event) => this.move(event));
    canvas.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && this.point(-1));
    for (const end of ["pointerup", "pointercancel"]) {
      canvas.addEventListener(end, (event) => this.pointers.delete(event.pointerId));
    }
    canvas.addEventListener("click", (event) => {
      if (this.travelled < 6 && this.point(this.cellAt(event))) openWork(this.cells[this.cursor]);
    });
  }

  // `shown(work)` says whether a work is lit, and `colorOf(work)` gives its [r, g, b], if it has one.
  paint(shown, colorOf) {
    const tints = new ImageData(this.columns, this.rows);
    this.colors = this.cells.map((work, cell) => {
      const color = shown(work) ? colorOf(work) : undefined;
      if (!shown(work)) tints.data.set([...this.background, 222], 4 * cell);
      else if (color) tints.data.set([...color, 150], 4 * cell);
      return color;
    });
    this.tints.getContext("2d").putImageData(tints, 0, 0);
    this.shown = shown;
    this.redraw();
  }

  resize() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (!width || !height) return;
    Object.assign(this, { width, height });
    Object.assign(this.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    this.smallest = Math.min((0.96 * width) / this.columns, (0.96 * height) / this.rows, LARGEST_CELL);
    if (this.fitted) this.fit();
    this.draw();
  }

  // The view is the size of a cell in pixels, and the point of the wall, in cells, at the canvas's centre.
  look(x, y, size) {
    this.size = clamp(size, this.smallest, LARGEST_CELL);
    const within = (value, cells, pixels) => {
      const margin = Math.min(cells / 2, (0.42 * pixels) / this.size);
      return clamp(value, margin, cells - margin);
    };
    this.x = within(x, this.columns, this.width);
    this.y = within(y, this.rows, this.height);
    this.fitted = this.size === this.smallest;
    this.redraw();
  }

  fit() {
    this.look(this.columns / 2, this.rows / 2, 0);
  }

  // Zoom about a point that lies (dx, dy) pixels from the centre.
  zoom(factor, dx = 0, dy = 0) {
    const size = clamp(this.size * factor, this.smallest, LARGEST_CELL);
    const shift = 1 / this.size - 1 / size;
    this.look(this.x + dx * shift, this.y + dy * shift, size);
  }

  goTo(work) {
    this.resize();
    this.point(this.cells.indexOf(work));
    this.look((this.cursor % this.columns) + 0.5, Math.floor(this.cursor / this.columns) + 0.5, 130);
    this.canvas.focus();
  }

  point(cell) {
    if (cell !== this.cursor) {
      this.cursor = cell;
      this.onPoint(this.cells[cell]);
      this.redraw();
    }
    return cell >= 0;
  }

  fromCentre(event) {
    return [event.offsetX - this.width / 2, event.offsetY - this.height / 2];
  }

  cellAt(event) {
    const [dx, dy] = this.fromCentre(event);
    const [column, row] = [Math.floor(this.x + dx / this.size), Math.floor(this.y + dy / this.size)];
    const cell = row * this.columns + column;
    return column >= 0 && column < this.columns && row >= 0 && cell < this.cells.length ? cell : -1;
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

  move(event) {
    const before = this.pointers.get(event.pointerId);
    if (!before) return this.point(this.cellAt(event));
    const now = this.fromCentre(event);
    this.pointers.set(event.pointerId, now);
    const other = [...this.pointers.values()].find((spot) => spot !== now);
    const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    this.travelled += apart(now, before);
    if (other) this.zoom((apart(now, other) + 1) / (apart(before, other) + 1), ...other);
    else this.look(this.x - (now[0] - before[0]) / this.size, this.y - (now[1] - before[1]) / this.size, this.size);
  }

  key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS) this.step(...ARROWS[event.key]);
    else if (event.key === "+" || event.key === "=") this.zoom(1.5);
    else if (event.key === "-") this.zoom(1 / 1.5);
    else if (event.key === "0") this.fit();
    else if (event.key === "Enter" && this.cursor >= 0) openWork(this.cells[this.cursor]);
    else return;
    event.preventDefault();
  }

  step(right, down) {
    const [fromX, fromY] = this.cursor < 0 ? [this.x, this.y] : [this.cursor % this.columns, this.cursor / this.columns];
    const column = clamp(Math.floor(fromX) + right, 0, this.columns - 1);
    const row = clamp(Math.floor(fromY) + down, 0, this.rows - 1);
    this.point(Math.min(row * this.columns + column, this.cells.length - 1));
    const follow = (centre, cell, pixels) => {
      const reach = Math.max(pixels / this.size / 2 - 1, 0);
      return clamp(centre, cell + 0.5 - reach, cell + 0.5 + reach);
    };
    this.look(follow(this.x, column, this.width), follow(this.y, row, this.height), this.size);
  }

  load(file) {
    return html("img", { src: file, onload: () => this.redraw() });
  }

  // A file's image if it has arrived. The files that were drawn longest ago are forgotten.
  image(file) {
    const image = this.files.get(file) ?? this.load(file);
    this.files.delete(file);
    this.files.set(file, image);
    if (this.files.size > CACHED_FILES) this.files.delete(this.files.keys().next().value);
    return image.complete && image.naturalWidth ? image : undefined;
  }

  redraw() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      if (this.size) this.draw();
    });
  }

  // Visit the blocks of `span` by `span` cells that are in view.
  visible(span, visit) {
    const range = (centre, pixels, cells) => [
      Math.floor(Math.max(centre - pixels / this.size / 2, 0) / span),
      Math.min(centre + pixels / this.size / 2, cells) / span,
    ];
    const [left, right] = range(this.x, this.width, this.columns);
    const [top, bottom] = range(this.y, this.height, this.rows);
    for (let row = top; row < bottom; row++) {
      for (let column = left; column < right; column++) {
        const cell = span * (row * this.columns + column);
        if (cell < this.cells.length) visit(column, row, cell);
      }
    }
  }

  // Everything is drawn in cell units. Finer pictures cover coarser ones as they arrive.
  draw() {
    const pen = this.canvas.getContext("2d");
    const scale = this.size * devicePixelRatio;
    const inView = (this.width * this.height) / this.size ** 2;
    pen.resetTransform();
    pen.clearRect(0, 0, this.canvas.width, this.canvas.height);
    pen.setTransform(scale, 0, 0, scale, this.canvas.width / 2 - this.x * scale, this.canvas.height / 2 - this.y * scale);
    Object.assign(pen, { imageSmoothingEnabled: true, imageSmoothingQuality: "medium" });
    if (this.overview.naturalWidth) pen.drawImage(this.overview, 0, 0, this.columns, this.rows);
    if (scale > 1.2 * this.overview_pixels && inView < 20 * this.tile_cells ** 2) {
      this.visible(this.tile_cells, (column, row) => {
        const tile = this.image(`wall/${row}-${column}.webp`);
        const place = [column * this.tile_cells, row * this.tile_cells];
        if (tile) pen.drawImage(tile, ...place, tile.width / this.tile_pixels, tile.height / this.tile_pixels);
      });
    }
    if (scale > 0.9 * this.tile_pixels && inView < CACHED_FILES / 2) {
      this.visible(1, (column, row, cell) => this.drawPicture(pen, column, row, cell));
    }
    this.drawLabels(pen);
    if (this.cursor >= 0) {
      Object.assign(pen, { strokeStyle: "#fff", lineWidth: 2 / this.size });
      pen.strokeRect(this.cursor % this.columns, Math.floor(this.cursor / this.columns), 1, 1);
    }
  }

  drawPicture(pen, column, row, cell) {
    const picture = this.image(pictureFile(this.cells[cell]));
    if (!picture) return;
    const fit = this.filled / Math.max(picture.width, picture.height);
    const [width, height] = [picture.width * fit, picture.height * fit];
    pen.fillStyle = `rgb(${this.background})`;
    pen.fillRect(column, row, 1, 1);
    pen.drawImage(picture, column + (1 - width) / 2, row + (1 - height) / 2, width, height);
  }

  // From afar a label's colour washes over its works. Close up it is a line below each, and leaves their colours true.
  drawLabels(pen) {
    if (this.size < UNDERLINED_FROM) {
      pen.imageSmoothingEnabled = false;
      return pen.drawImage(this.tints, 0, 0);
    }
    this.visible(1, (column, row, cell) => {
      if (!this.shown(this.cells[cell])) {
        pen.fillStyle = `rgba(${this.background},0.87)`;
        pen.fillRect(column, row, 1, 1);
      } else if (this.colors[cell]) {
        pen.fillStyle = `rgb(${this.colors[cell]})`;
        pen.fillRect(column + (1 - this.filled) / 2, row + 0.95, this.filled, 0.05);
      }
    });
  }
}
