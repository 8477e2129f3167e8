// The decay card: E ρ under its bound, with a cursor at the stage's time.

import { ChartView } from "./chart.js";
import { el, icon, iconButton, setStale, setText } from "./dom.js";

export class DecayCard {
  constructor(look, server) {
    this.time = this.done = 0;
    this.chart = new ChartView(look, { onLayout: () => this.moveCursor(this.time, true) });
    this.cursor = el(".cursor");
    this.chart.overlay.append(this.cursor);
    this.count = el("span.note");
    this.server = server;
    this.progress = el("progress.thin", { max: 1, "aria-label": "Pairs simulated" });
    this.tools = !server ? [] : [
      el("button.quiet", { type: "button", title: "Keep this curve to compare", onclick: () => server.send("pin") }, icon("pin"), "Pin"),
      iconButton("download", "Save the decay plot", () => server.offerChart("decay")),
    ];
    this.el = el("section.card.decay", { "aria-label": "Decay" },
      el("header", {}, el("h2", {}, "Distance against time"), this.count, this.tools), this.chart.el, this.progress);
  }

  show(decay) {
    this.chart.show(decay.chart);
    if (this.server) this.offerUnpinning(decay.pins);
    this.done = decay.progress;
    this.setStale(false);
    setText(this.count, decay.count);
  }

  offerUnpinning(pins) {
    for (const entry of this.chart.legend.children) {
      const pin = pins.find(({ label }) => label === entry.textContent);
      if (pin && !entry.querySelector("button")) entry.append(iconButton("close", `Unpin ${pin.label}`, () => this.server.send("unpin", { colour: pin.colour })));
    }
  }

  // While a newer run is on its way, the old curve is dimmed so that it is not taken for it.
  setStale(stale) {
    setStale(stale, this.chart.el, this.count, ...this.tools);
    this.progress.value = stale ? 0 : this.done;
    this.progress.hidden = this.progress.value === 1;
  }

  moveCursor(time, resized = false) {
    this.time = time;
    if (!this.chart.view) return;
    const { top, height } = this.chart.view.frame.bbox;
    if (resized) Object.assign(this.cursor.style, { top: `${top}px`, height: `${height}px` });
    this.cursor.style.translate = `${this.chart.toScreen(time, 1)[0]}px`;
  }
}
