// The wall of pictures, at three levels of detail. Its unit is a cell, and its cursor is the cell that is pointed at.
"use strict";

const CACHED_FILES = 500;
const UNDERLINED_FROM = 44;

class Wall extends Surface {
  constructor() {
    super("Map of the collection. Arrow keys move, plus and minus zoom, Enter opens a work.");
    Object.assign(this, { files: new Map(), cursor: -1, largest: 340, tints: document.createElement("canvas") });
    this.canvas.onpointerleave = (event) => event.pointerType === "mouse" && !param("work") && this.point(-1);
    this.canvas.onclick = (event) => this.travelled < 6 && this.point(this.cellAt(event)) && this.open();
  }

  // `isLit(work)` says whether a work passes the filters, and `colorOf(work)` gives its [r, g, b], if it has one.
  hang(layout, isLit, colorOf) {
    if (layout.url !== this.url) this.overview = this.load(`${layout.url}overview.jpg`);
    const reshaped = layout.cells.length !== this.cells?.length;
    Object.assign(this, layout, { isLit, rows: Math.ceil(layout.cells.length / layout.columns) });
    const tints = new ImageData(this.columns, this.rows);
    this.colors = this.cells.map((work, cell) => {
      const color = isLit(work) ? colorOf(work) : undefined;
      if (!isLit(work)) tints.data.set([...this.background, 222], 4 * cell);
      else if (color) tints.data.set([...color, 150], 4 * cell);
      return color;
    });
    Object.assign(this.tints, { width: this.columns, height: this.rows }).getContext("2d").putImageData(tints, 0, 0);
    if (reshaped) this.resize();
    this.repaint();
  }

  get pointed() {
    return this.cells[this.cursor];
  }

  // The middle of the cursor's cell.
  get spot() {
    return [(this.cursor % this.columns) + 0.5, Math.floor(this.cursor / this.columns) + 0.5];
  }

  open() {
    go(here({ work: idOf(this.pointed) }));
  }

  goTo(work) {
    this.resize();
    this.point(this.cells.indexOf(work));
    this.look(...this.spot, 130);
    this.canvas.focus();
  }

  point(cell) {
    if (cell !== this.cursor) {
      this.cursor = cell;
      this.repaint();
      render();
    }
    return cell >= 0;
  }

  cellAt(event) {
    const [dx, dy] = this.fromCentre(event);
    const [column, row] = [Math.floor(this.x + dx / this.size), Math.floor(this.y + dy / this.size)];
    const cell = row * this.columns + column;
    return column >= 0 && column < this.columns && row >= 0 && cell < this.cells.length ? cell : -1;
  }

  move(event) {
    if (this.pointers.has(event.pointerId)) super.move(event);
    else this.point(this.cellAt(event));
  }

  key(name) {
    if (name !== "Enter" || this.pointed === undefined) return super.key(name);
    this.open();
    return true;
  }

  step(right, down) {
    const [fromX, fromY] = this.cursor < 0 ? [this.x, this.y] : this.spot;
    const column = clamp(Math.floor(fromX) + right, 0, this.columns - 1);
    const row = clamp(Math.floor(fromY) + down, 0, this.rows - 1);
    this.point(Math.min(row * this.columns + column, this.cells.length - 1));
    this.followCursor();
  }

  zoomByKey(factor) {
    if (this.cursor < 0) return this.zoom(factor);
    const [x, y] = this.spot;
    this.zoom(factor, (x - this.x) * this.size, (y - this.y) * this.size);
    this.followCursor();
  }

  followCursor() {
    const follow = (centre, spot, pixels) => {
      const reach = Math.max(pixels / this.size / 2 - 1, 0);
      return clamp(centre, spot - reach, spot + reach);
    };
    this.look(follow(this.x, this.spot[0], this.width), follow(this.y, this.spot[1], this.height), this.size);
  }

  // A file's image if it has arrived. The files that were drawn longest ago are forgotten.
  image(file) {
    const image = this.files.get(file) ?? this.load(file);
    this.files.delete(file);
    this.files.set(file, image);
    if (this.files.size > CACHED_FILES) this.files.delete(this.files.keys().next().value);
    return image.complete && image.naturalWidth ? image : undefined;
  }

  // Visit the blocks of `span` by `span` cells that are in view.
  visible(span, visit) {
    const [left, top, right, bottom] = this.bounds().map((edge) => edge / span);
    for (let row = Math.floor(top); row < bottom; row++) {
      for (let column = Math.floor(left); column < right; column++) {
        const cell = span * (row * this.columns + column);
        if (cell < this.cells.length) visit(column, row, cell);
      }
    }
  }

  // Finer pictures cover coarser ones as they arrive.
  draw(pen, scale) {
    const inView = (this.width * this.height) / this.size ** 2;
    if (this.overview.naturalWidth) pen.drawImage(this.overview, 0, 0, this.columns, this.rows);
    if (scale > 1.2 * this.overview_pixels && inView < 20 * this.tile_cells ** 2) {
      this.visible(this.tile_cells, (column, row) => {
        const tile = this.image(`${this.url}${row}-${column}.jpg`);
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
      pen.strokeRect(...this.spot.map(Math.floor), 1, 1);
    }
  }

  drawPicture(pen, column, row, cell) {
    const image = this.image(pictureUrl(idOf(this.cells[cell])));
    if (!image) return;
    const fit = this.filled / Math.max(image.width, image.height);
    const [width, height] = [image.width * fit, image.height * fit];
    pen.fillStyle = `rgb(${this.background})`;
    pen.fillRect(column, row, 1, 1);
    pen.drawImage(image, column + (1 - width) / 2, row + (1 - height) / 2, width, height);
  }

  // From afar a label's colour washes over its works. Close up it is a line below each, and leaves their colours true.
  drawLabels(pen) {
    if (this.size < UNDERLINED_FROM) {
      pen.imageSmoothingEnabled = false;
      return pen.drawImage(this.tints, 0, 0);
    }
    this.visible(1, (column, row, cell) => {
      if (!this.isLit(this.cells[cell])) {
        pen.fillStyle = `rgba(${this.background},0.87)`;
        pen.fillRect(column, row, 1, 1);
      } else if (this.colors[cell]) {
        pen.fillStyle = `rgb(${this.colors[cell]})`;
        pen.fillRect(column + (1 - this.filled) / 2, row + 0.95, this.filled, 0.05);
      }
    });
  }
}
