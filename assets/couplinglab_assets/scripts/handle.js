// Something to drag by mouse, by touch or with the arrow keys. Positions are pixels in its parent.

import { el } from "./dom.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Handle {
  constructor(classes, label, { onStart, onMove, onEnd }) {
    this.el = el(`button.handle${classes}`, { type: "button", "aria-label": label, title: `${label}: drag, or use the arrow keys` });
    this.at = [0, 0];
    this.grip = null;
    this.el.addEventListener("pointerdown", (event) => {
      this.el.setPointerCapture(event.pointerId);
      this.grip = [this.at[0] - event.clientX, this.at[1] - event.clientY];
      onStart();
    });
    this.el.addEventListener("pointermove", (event) => {
      if (this.grip) onMove(this.grip[0] + event.clientX, this.grip[1] + event.clientY);
    });
    this.el.addEventListener("lostpointercapture", () => {
      this.grip = null;
      onEnd();
    });
    this.el.addEventListener("keydown", (event) => {
      const move = ARROWS[event.key];
      if (!move) return;
      event.preventDefault();
      event.stopPropagation();
      const size = event.shiftKey ? 12 : 3;
      onStart();
      onMove(this.at[0] + size * move[0], this.at[1] + size * move[1]);
      onEnd();
    });
  }

  place(left, top) {
    this.at = [left, top];
    this.el.style.translate = `${left}px ${top}px`;
  }
}
