// The stage's vocabulary on a canvas, in CSS pixels. X is always round and Y always a diamond.

/** @import { Look } from "couplinglab/look.js" */

export class Brush {
  /** @param {HTMLCanvasElement} canvas @param {Look} look */
  constructor(canvas, look) {
    this.canvas = canvas;
    this.look = look;
    this.context = canvas.getContext("2d");
    this.width = 0;
    this.height = 0;
  }

  /** @param {number} width @param {number} height */
  resize(width, height) {
    const ratio = Math.min(devicePixelRatio, 2);
    this.width = width;
    this.height = height;
    Object.assign(this.canvas, { width: Math.round(width * ratio), height: Math.round(height * ratio) });
    this.context.scale(ratio, ratio);
    this.context.lineJoin = "bevel";
  }

  clear() {
    this.context.clearRect(0, 0, this.width, this.height);
  }

  /**
   * Makes all that is drawn so far paler, so that what follows stands out.
   * @param {number} share
   */
  fade(share) {
    const context = this.begin("card", share);
    context.globalCompositeOperation = "destination-out";
    context.fillRect(0, 0, this.width, this.height);
    context.globalCompositeOperation = "source-over";
  }

  /** @param {string} role @param {number} [alpha] @param {number} [width] @param {number[]} [dash] */
  begin(role, alpha = 1, width = 1, dash = []) {
    const { context, look } = this;
    context.strokeStyle = context.fillStyle = look.colours[role];
    context.globalAlpha = Math.max(0, alpha);
    context.lineWidth = width * look.thickness;
    context.setLineDash(dash);
    context.beginPath();
    return context;
  }

  /**
   * @param {number[][]} points @param {string} role @param {number} alpha @param {number} width
   * @param {number[]} [dash]
   */
  line(points, role, alpha, width, dash) {
    const context = this.begin(role, alpha, width, dash);
    for (const [x, y] of points) context.lineTo(x, y);
    context.stroke();
  }

  /** @param {number[]} at @param {string} role @param {number} radius */
  outline([x, y], role, radius) {
    const { context } = this;
    context.beginPath();
    if (role !== "y") return context.arc(x, y, radius, 0, 2 * Math.PI);
    const reach = radius * 1.3;
    for (const [dx, dy] of [
      [1, 0],
      [0, 1],
      [-1, 0],
      [0, -1],
    ])
      context.lineTo(x + reach * dx, y + reach * dy);
    context.closePath();
  }

  /** @param {number[]} at @param {string} role @param {number} [alpha] @param {number} [radius] */
  bead(at, role, alpha = 1, radius = 7.5) {
    const context = this.begin(role, alpha, 2);
    this.outline(at, role, radius * this.look.scale);
    context.fill();
    context.strokeStyle = this.look.colours.card;
    context.stroke();
  }

  /**
   * One small path at a time is much faster than one large path without a graphics card.
   * @param {number[][]} points @param {string} role @param {number} alpha @param {number} radius
   */
  specks(points, role, alpha, radius) {
    const context = this.begin(role, alpha);
    const size = radius * this.look.scale;
    for (const point of points) {
      if (points.length > 300 && role !== "y") context.fillRect(point[0] - size, point[1] - size, 2 * size, 2 * size);
      else {
        this.outline(point, role, size);
        context.fill();
      }
    }
  }

  /**
   * @param {number[]} at @param {string} role @param {number} alpha @param {number} radius @param {number} [width]
   * @param {number} [share]
   */
  ring(at, role, alpha, radius, width = 2, share = 1) {
    const context = this.begin(role, alpha, width);
    context.arc(at[0], at[1], radius * this.look.scale, -Math.PI / 2, (2 * share - 0.5) * Math.PI);
    context.stroke();
  }

  /** @param {number[]} from @param {number[]} to @param {string} role @param {number} [alpha] */
  arrow(from, to, role, alpha = 1) {
    const angle = Math.atan2(to[1] - from[1], to[0] - from[0]);
    const size = Math.min(11 * this.look.scale, Math.hypot(to[0] - from[0], to[1] - from[1]));
    /** @type {(turn: number, length: number) => number[]} */
    const back = (turn, length) => [to[0] - length * Math.cos(angle + turn), to[1] - length * Math.sin(angle + turn)];
    this.line([from, back(0, size * 0.8)], role, alpha, 2.2);
    const context = this.begin(role, alpha);
    for (const [x, y] of [to, back(0.42, size), back(-0.42, size)]) context.lineTo(x, y);
    context.fill();
  }

  /**
   * The line through `at` that is square to `normal`.
   * @param {number[]} at @param {number[]} normal @param {number} alpha
   */
  mirror(at, normal, alpha) {
    const scale = (this.width + this.height) / Math.hypot(...normal);
    const ends = [1, -1].map((side) => [at[0] - side * normal[1] * scale, at[1] + side * normal[0] * scale]);
    this.line(ends, "muted", alpha, 1.2, [8, 6]);
  }

  /**
   * @param {string} words @param {number[]} at @param {string} role @param {number} [alpha]
   * @param {CanvasTextAlign} [align] @param {number} [size]
   */
  text(words, [x, y], role, alpha = 1, align = "center", size = 12) {
    const context = this.begin(role, alpha, 3 / this.look.thickness);
    Object.assign(context, {
      font: `${size * this.look.scale}px ${this.look.font}`,
      textAlign: align,
      textBaseline: "middle",
    });
    const half = align === "center" ? context.measureText(words).width / 2 + 2 : 0;
    const left = Math.min(Math.max(x, half), this.width - half);
    context.strokeStyle = this.look.colours.card;
    context.strokeText(words, left, y);
    context.fillText(words, left, y);
  }

  /** @param {Payload.Mark} mark @param {number[]} at @param {number[]} to @param {number} [alpha] */
  mark({ kind, role, text, share }, at, to, alpha = 1) {
    const arm = 6 * this.look.scale;
    if (kind === "arrow") this.arrow(at, to, role, alpha);
    if (kind === "dashed") this.line([at, to], role, alpha, 1.6, [4, 3]);
    if (kind === "mirror") this.mirror(at, [to[0] - at[0], to[1] - at[1]], alpha);
    if (kind === "ring") this.ring(at, role, alpha, 11);
    if (kind === "dot") this.bead(at, role, alpha, 4);
    if (kind === "gauge") {
      this.ring(at, role, alpha * 0.2, 18, 5);
      this.ring(at, role, alpha, 18, 5, share);
    }
    for (const tilt of kind === "cross" ? [arm, -arm] : []) {
      this.line(
        [
          [at[0] - arm, at[1] - tilt],
          [at[0] + arm, at[1] + tilt],
        ],
        role,
        alpha,
        2.4,
      );
    }
    const side = role === "y" ? 1 : -1;
    if (text && this.width > 320)
      this.text(
        text,
        [at[0], at[1] + side * (kind === "gauge" ? 32 : 22) * this.look.scale],
        role === "neutral" ? "muted" : role,
        alpha,
      );
  }
}
