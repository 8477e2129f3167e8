// "My work": every formula and every hand-made f that this browser has seen, with its experiment.

import { button, el, iconButton, openDialog, svg } from "couplinglab/dom.js";
import { Cupboard } from "couplinglab/storage.js";

/** @import { Connection } from "couplinglab/connection.js" */

/** @typedef {{ key: string, text: string, link: string, when: number }} Entry */

/** @type {Record<string, { title: string, prefix?: string }>} */
const KINDS = {
  "potential.formula": { title: "Potentials", prefix: "U = " },
  "metric.lyapunov_function": { title: "Lyapunov functions", prefix: "V = " },
  "metric.handles": { title: "Hand-made f, by its bend" },
};
const MAX_OF_A_KIND = 500;

/** @param {number[][]} handles */
function sketchOfBend(handles) {
  const [right, top] = [0, 1].map((axis) => Math.max(1e-9, ...handles.map((handle) => handle[axis])));
  const points = handles.map(([r, bend]) => [4 + (92 * r) / right, 36 - (32 * bend) / top]);
  return svg(
    "svg",
    { viewBox: "0 0 100 40", class: "sketch", "aria-hidden": "true" },
    svg("polyline", { points: points.join(" ") }),
    ...points.map(([cx, cy]) => svg("circle", { cx, cy, r: 1.8 })),
  );
}

export class Shelf {
  /** @param {boolean} lasts */
  constructor(lasts) {
    this.entries = new Cupboard(lasts ? "localStorage" : null, "work");
    this.stamp = 0;
    /** @type {{ gesture: number, key: string, name: string }} */
    this.latest = null;
    /** @type {number} */
    this.prunedFor = null;
  }

  /**
   * Of the shapes that f goes through in one gesture, only the last is kept.
   * @param {string} key @param {Payload.Work} work
   */
  add(key, { text, link, gesture }) {
    const name = `${key}=${text}`;
    const isNew = !this.entries.get(name);
    if (gesture && gesture === this.latest?.gesture && key === this.latest.key && name !== this.latest.name)
      this.entries.delete(this.latest.name);
    if (isNew) this.latest = { gesture, key, name };
    this.stamp = Math.max(Date.now(), this.stamp + 1);
    this.entries.set(name, { key, text, link, when: this.stamp });
    if (isNew && gesture !== this.prunedFor)
      for (const [old] of this.list(key).slice(MAX_OF_A_KIND)) this.entries.delete(old);
    this.prunedFor = gesture || null;
  }

  /** @param {string} key @returns {[string, Entry][]} */
  list(key) {
    return this.entries
      .entries()
      .filter(([, entry]) => entry.key === key)
      .sort(([, a], [, b]) => b.when - a.when);
  }

  /** @param {HTMLElement} host @param {Connection} server */
  open(host, server) {
    /** @type {(entry: [string, Entry]) => HTMLElement} */
    const item = ([name, { key, text, link, when }]) => {
      const { prefix } = KINDS[key];
      const reopen = button(
        "",
        () => {
          dialog.close();
          server.send("reopen", { link, key, text });
        },
        ".choice",
      );
      const date = new Date(when).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
      reopen.append(prefix ? el("code", {}, prefix + text) : sketchOfBend(JSON.parse(text)), el("span.note", {}, date));
      Object.assign(reopen, { title: text, disabled: Boolean(server.lost) });
      const row = el(
        "li",
        {},
        reopen,
        iconButton("close", "Forget this", () => {
          this.entries.delete(name);
          row.remove();
        }),
      );
      return row;
    };
    const sections = Object.entries(KINDS).flatMap(([key, { title, prefix }]) => {
      const items = this.list(key).map(item);
      return items.length ? [el("h3", {}, title), el(`ul.shelf${prefix ? "" : ".sketches"}`, {}, items)] : [];
    });
    const about = "Each formula that you type and each f that you shape is kept here, in this browser.";
    const dialog = openDialog(
      host,
      "My work",
      el("p.note", {}, sections.length ? `${about} Choose one to open it in its experiment.` : about),
      ...sections,
    );
    dialog.classList.add("wide");
  }
}
