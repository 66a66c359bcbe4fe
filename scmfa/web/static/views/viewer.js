// One picture to zoom into. In the app, the part in view is read again from the original once the view is at rest.
"use strict";

const FIRST_SIZE = 1600;
const DEEPEST_ZOOM = 32;

class Viewer extends Surface {
  constructor() {
    super("Picture. Arrow keys move, plus and minus zoom.");
  }

  get largest() {
    return DEEPEST_ZOOM * Math.min(this.width / this.columns, this.height);
  }

  show(id) {
    if (id === this.id) return;
    Object.assign(this, { id, fitted: true, detail: undefined, failed: false });
    const whole = this.load(pictureUrl(id, { size: FIRST_SIZE }), () => {
      if (this.whole !== whole) return;
      this.columns = whole.naturalWidth / whole.naturalHeight;
      this.resize();
    });
    whole.onerror = () => render((this.failed = this.whole === whole));
    this.whole = whole;
    this.repaint();
  }

  // A `partner` is shown the same part of its own picture.
  look(x, y, size, alone = false) {
    super.look(x, y, size);
    const other = this.partner;
    if (other && this.size && !alone)
      other.look((this.x / this.columns) * other.columns, this.y, (this.size / this.smallest) * other.smallest, true);
    clearTimeout(this.resting);
    if (LIVE) this.resting = setTimeout(() => this.sharpen(), 200);
  }

  sharpen() {
    const { whole } = this;
    const isOriginal = Math.max(whole.naturalWidth, whole.naturalHeight) < FIRST_SIZE;
    if (isOriginal || !(this.size * devicePixelRatio > whole.naturalHeight)) return;
    const [left, top, right, bottom] = this.bounds();
    const region = [left / this.columns, top, right / this.columns, bottom].map((share) => share.toFixed(6));
    const size = Math.min(Math.ceil(Math.max(right - left, bottom - top) * this.size * devicePixelRatio), 4096);
    const image = this.load(pictureUrl(this.id, { size, region }), () => {
      if (this.whole === whole) this.detail = [image, left, top, right - left, bottom - top];
      this.repaint();
    });
  }

  draw(pen) {
    if (this.whole.naturalWidth) pen.drawImage(this.whole, 0, 0, this.columns, 1);
    if (this.detail) pen.drawImage(...this.detail);
  }
}
