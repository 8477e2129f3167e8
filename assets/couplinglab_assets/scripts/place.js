// The browser's address and storage. Inside a notebook neither is ours to touch.

// Storage is refused in some frames and private windows. The page works without it.
function stored(area, key, value) {
  try {
    if (value) window[area].setItem(`couplinglab.${key}`, value);
    return window[area].getItem(`couplinglab.${key}`);
  } catch {
    return value;
  }
}

export class Place {
  constructor(standalone) {
    this.standalone = standalone;
    this.query = standalone ? location.search : "";
    const asked = new URLSearchParams(this.query);
    this.kept = ["theme", "embed"].filter((key) => asked.has(key)).map((key) => [key, asked.get(key)]);
    this.joins = standalone && (asked.has("room") || asked.size === 0);
    this.embed = asked.get("embed");
    this.theme = asked.get("theme") ?? stored("localStorage", "theme");
    // The presenter's secret leaves the address at once, since the address is on the projector.
    this.secret = stored("sessionStorage", "secret", new URLSearchParams(location.hash.slice(1)).get("presenter")) ?? "";
    if (standalone && location.hash) history.replaceState(null, "", location.pathname + location.search);
  }

  keepTheme(theme) {
    stored("localStorage", "theme", theme);
    this.kept = this.kept.filter(([key]) => key !== "theme");
  }

  linkTo(state) {
    return (this.standalone ? location.origin + location.pathname : "") + state.link;
  }

  remember(state, role) {
    // A link that could not be opened stays in the address until the user moves on from it.
    if (!this.standalone || state.keep_address) return;
    const extra = new URLSearchParams([...this.kept, ...(role?.following && role.live ? [["room", "1"]] : [])]);
    this.wanted = state.link + (extra.size ? `&${extra}` : "");
    // Browsers refuse more than a few changes of address a second.
    const write = () => {
      this.timer = this.wanted === this.written ? null : setTimeout(write, 350);
      if (this.timer) history.replaceState(null, "", (this.written = this.wanted));
    };
    if (!this.timer) write();
  }

  async reloadWhenReachable() {
    for (;;) {
      const answer = await fetch("health", { cache: "no-store", signal: AbortSignal.timeout(5000) }).catch(() => null);
      if (answer?.ok && !this.timer) return location.reload();
      await new Promise((resolve) => setTimeout(resolve, 1000 + 1000 * Math.random()));
    }
  }
}
