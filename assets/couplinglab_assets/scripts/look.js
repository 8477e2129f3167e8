// The theme and the size of type, which canvases need as well as style sheets.

export class Look {
  /** @param {HTMLElement} root @param {Payload.Palette} palette @param {string} theme */
  constructor(root, palette, theme) {
    this.root = root;
    this.palette = palette;
    /** @type {Set<() => void>} */
    this.watchers = new Set();
    this.calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
    const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    this.theme = theme in palette ? theme : preferred;
    this.presenting = false;
    this.set({});
    document.addEventListener("fullscreenchange", () => document.fullscreenElement || this.set({ presenting: false }));
    addEventListener("resize", () => this.set({}));
  }

  togglePresenting() {
    this.root.classList.remove("controls-flipped");
    this.set({ presenting: !this.presenting });
    if (this.presenting) this.root.requestFullscreen?.().catch(() => {});
    else if (document.fullscreenElement) document.exitFullscreen();
  }

  /** @param {{ theme?: string, presenting?: boolean }} changes */
  set(changes) {
    Object.assign(this, changes);
    this.colours = this.palette[this.theme];
    // Tints are mixed here, since Safari 16.0 has no color-mix().
    const { ink, accent, warning, together, card } = this.colours;
    const tints = {
      "ink-tint": `${ink}14`,
      "accent-tint": `${accent}17`,
      "warning-tint": `${warning}1f`,
      "together-tint": `${together}1c`,
      veil: `${card}b3`,
    };
    for (const [name, colour] of Object.entries({ ...this.colours, ...tints }))
      this.root.style.setProperty(`--${name}`, colour);
    this.root.style.colorScheme = this.theme;
    this.root.classList.toggle("presenting", this.presenting);
    const wide = Math.min(Math.max(1, Math.min(innerWidth / 1500, innerHeight / 840)), 2);
    this.scale = wide * (this.presenting ? 1.25 : 1);
    this.thickness = wide * (this.presenting ? 1.7 : 1);
    this.root.style.fontSize = `${13.5 * this.scale}px`;
    this.font = getComputedStyle(this.root).fontFamily || "system-ui, sans-serif";
    for (const watcher of this.watchers) watcher();
  }
}
