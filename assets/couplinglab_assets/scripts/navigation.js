// The bar at the top of the page, and the tabs of the views.

import { button, el, iconButton } from "couplinglab/dom.js";
import { fileMenu, helpMenu, lessonMenu, uploader } from "couplinglab/menus.js";

/** @import { Connection } from "couplinglab/connection.js" */
/** @import { Dashboard } from "couplinglab/dashboard.js" */

/**
 * The buttons of class "remote" need the server.
 * @param {Dashboard} page
 */
export function topBar({ root, look, server, setup, place, channels, room, shelf }) {
  const upload = uploader(server, setup.upload_limit);
  const save = () => channels.state && fileMenu(root, server, place.linkTo(channels.state), channels.state.toml);
  const switchTheme = () => {
    look.set({ theme: look.theme === "dark" ? "light" : "dark" });
    place.keepTheme(look.theme);
  };
  const logo = el("span.logo", { "aria-hidden": "true" }, el("i.key-points"), el("i.key-diamond"));
  return el(
    "header.top",
    {},
    el("h1", {}, logo, "Coupling Lab"),
    button(
      "Two copies of a random walk, linked so that they meet. How fast, and can we prove it?",
      () => helpMenu(root),
      ".quiet.tagline",
    ),
    room.el,
    button(
      "Lessons",
      () => lessonMenu(root, server, setup.courses, (name) => place.lasting.get(`step of ${name}`)),
      ".primary.remote",
    ),
    button("Gallery", () => server.send("gallery"), ".quiet.remote"),
    button("My work", () => shelf.open(root, server), ".quiet"),
    button("Open", () => upload.click(), ".quiet.remote"),
    upload,
    button("Save", save, ".quiet"),
    iconButton("sliders", "Show or hide the controls", () => root.classList.toggle("controls-flipped")),
    iconButton("theme", "Light or dark", switchTheme),
    iconButton("present", "Present", () => look.togglePresenting(), "F"),
    el("button.quiet.square", { type: "button", "aria-label": "Help and keys", onclick: () => helpMenu(root) }, "?"),
  );
}

export class Tabs {
  /** @param {Connection} server */
  constructor(server) {
    this.server = server;
    /** @type {string} */
    this.shownView = null;
    this.el = el("nav.tabs", { "aria-label": "Views" });
  }

  /** @param {Payload.State} state */
  show({ tabs, view: open }) {
    /** @type {(entry: string[]) => HTMLElement} */
    const tab = ([view, title]) =>
      el(
        "button",
        { type: "button", "data-view": view, onclick: () => this.server.send("open_view", { view }) },
        title,
      );
    if (JSON.stringify(tabs) !== this.shownTabs) this.el.replaceChildren(...Object.entries(tabs).map(tab));
    this.shownTabs = JSON.stringify(tabs);
    const buttons = [...this.el.querySelectorAll("button")];
    for (const node of buttons) node.setAttribute("aria-current", String(node.dataset.view === open));
    // On a phone the tabs scroll sideways.
    if (open !== this.shownView)
      this.el.scrollLeft = buttons.find((node) => node.dataset.view === open).offsetLeft - this.el.clientWidth / 3;
    this.shownView = open;
  }
}
