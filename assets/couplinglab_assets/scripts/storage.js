// The browser's storage, as JSON. Where it is refused, full or not ours to touch, values last as long as the page.

export class Cupboard {
  // `area` is "localStorage", "sessionStorage" or null.
  constructor(area, name) {
    this.prefix = `couplinglab.${name}.`;
    this.unstored = new Map();
    try {
      this.area = area && window[area];
    } catch {
      this.area = null;
    }
  }

  get(key) {
    try {
      return this.unstored.get(key) ?? JSON.parse(this.area.getItem(this.prefix + key));
    } catch {
      return null;
    }
  }

  set(key, value) {
    try {
      this.area.setItem(this.prefix + key, JSON.stringify(value));
      this.unstored.delete(key);
    } catch {
      this.unstored.set(key, value);
    }
  }

  delete(key) {
    this.unstored.delete(key);
    this.area?.removeItem(this.prefix + key);
  }

  entries() {
    const stored = Object.keys(this.area ?? {}).filter((key) => key.startsWith(this.prefix)).map((key) => key.slice(this.prefix.length));
    return [...new Set([...stored, ...this.unstored.keys()])].map((key) => [key, this.get(key)]).filter(([, value]) => value !== null);
  }
}
