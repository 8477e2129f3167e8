// Something to drag by mouse, by touch or with the arrow keys. Positions are pixels in its parent.

import { el, keyBurst } from "couplinglab/dom.js";

/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
// A pointer that moves fewer pixels than this has only slipped.
const SLIP = 4;

export class Handle {
  /**
   * @param {`.${string}`} classes @param {string} label
   * @param {{ onStart: () => void, onMove: (left: number, top: number) => void, onEnd: () => void }} handlers
   */
  constructor(classes, label, { onStart, onMove, onEnd }) {
    this.el = el(`button.handle${classes}`, {
      type: "button",
      "aria-label": label,
      title: `${label}: drag, or use the arrow keys`,
    });
    this.at = [0, 0];
    /** Where it was when it was taken hold of, while it is held. @type {number[]} */
    this.grip = null;
    const hold = () => {
      this.grip = this.at;
      onStart();
    };
    const release = () => {
      if (!this.grip) return;
      this.grip = null;
      onEnd();
    };
    const keys = keyBurst(this.el, hold, release);
    /** @type {PointerEvent} */
    let pressed = null;
    let nudged = this.at;
    this.el.addEventListener("pointerdown", (event) => {
      // A follower's finger is scrolling, wherever it lands.
      if (event.button || (event.pointerType === "touch" && this.el.closest(".following"))) return;
      keys.end();
      this.el.setPointerCapture(event.pointerId);
      pressed = event;
    });
    this.el.addEventListener("pointermove", (event) => {
      if (!pressed) return;
      const [right, down] = [event.clientX - pressed.clientX, event.clientY - pressed.clientY];
      if (!this.grip && Math.hypot(right, down) >= SLIP) hold();
      if (this.grip) onMove(this.grip[0] + right, this.grip[1] + down);
    });
    this.el.addEventListener("lostpointercapture", () => {
      pressed = null;
      release();
    });
    this.el.addEventListener("keydown", (event) => {
      const move = ARROWS[event.key];
      if (!move || pressed) return;
      event.preventDefault();
      event.stopPropagation();
      // Quick presses add up, though the handle may not have moved yet.
      const from = this.grip ? nudged : this.at;
      keys.press();
      nudged = from.map((value, axis) => value + (event.shiftKey ? 12 : 3) * move[axis]);
      onMove(nudged[0], nudged[1]);
    });
  }

  /** @param {number} left @param {number} top */
  place(left, top) {
    this.at = [left, top];
    this.el.style.translate = `${left}px ${top}px`;
  }
}
