// What Panel calls to show the page.

import { Dashboard } from "couplinglab/dashboard.js";
import { el } from "couplinglab/dom.js";

/** @param {{ model: PanelModel, el: HTMLElement }} view */
export function render({ model, el: host }) {
  window.couplingLab = new Dashboard(model, host.appendChild(el(".lab", { tabindex: -1 })));
}
