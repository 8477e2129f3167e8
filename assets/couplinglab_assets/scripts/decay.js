// The decay card: E ρ under its bound, with a cursor at the stage's time.

import { ChartView } from "couplinglab/chart.js";
import { el, icon, iconButton, setStale, setText } from "couplinglab/dom.js";
import { chartMenu } from "couplinglab/menus.js";

/** @import { Connection } from "couplinglab/connection.js" */
/** @import { Look } from "couplinglab/look.js" */

export class DecayCard {
  /** @param {Look} look @param {Connection} server */
  constructor(look, server) {
    this.time = 0;
    this.done = 0;
    this.chart = new ChartView(look, { onLayout: () => this.moveCursor(this.time, true) });
    this.cursor = el(".cursor");
    this.chart.overlay.append(this.cursor);
    this.count = el("span.note");
    this.server = server;
    this.progress = el("progress.thin", { max: 1, "aria-label": "Pairs simulated" });
    this.tools = !server
      ? []
      : [
          el(
            "button.quiet",
            { type: "button", title: "Keep this curve to compare", onclick: () => server.send("pin") },
            icon("pin"),
            "Pin",
          ),
          iconButton("download", "Save the decay plot", () => chartMenu(look.root, server, "decay")),
        ];
    this.el = el(
      "section.card.decay",
      { "aria-label": "Decay" },
      el("header", {}, el("h2", {}, "Distance against time"), this.count, this.tools),
      this.chart.el,
      this.progress,
    );
  }

  /** @param {Payload.Decay} decay */
  show(decay) {
    this.chart.show(decay.chart);
    if (this.server) this.offerUnpinning(decay.pins);
    this.done = decay.progress;
    this.setStale(false);
    setText(this.count, decay.count);
  }

  /** @param {Payload.Decay["pins"]} pins */
  offerUnpinning(pins) {
    for (const entry of this.chart.legend.children) {
      const pin = pins.find(({ label }) => label === entry.textContent);
      if (pin && !entry.querySelector("button"))
        entry.append(
          iconButton("close", `Unpin ${pin.label}`, () => this.server.send("unpin", { colour: pin.colour })),
        );
    }
  }

  /**
   * While a newer run is on its way, the old curve is dimmed so that it is not taken for it.
   * @param {boolean} stale
   */
  setStale(stale) {
    setStale(stale, this.chart.el, this.count, ...this.tools);
    this.progress.value = stale ? 0 : this.done;
    this.progress.hidden = this.progress.value === 1;
  }

  /** @param {number} time @param {boolean} [resized] */
  moveCursor(time, resized = false) {
    this.time = time;
    if (!this.chart.view) return;
    const { top, height } = this.chart.view.frame.bbox;
    if (resized) Object.assign(this.cursor.style, { top: `${top}px`, height: `${height}px` });
    this.cursor.style.translate = `${this.chart.toScreen(time, 1)[0]}px`;
  }
}
