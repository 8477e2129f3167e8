// The browser's storage, as JSON. Where it is refused, full or not ours to touch, values last as long as the page.

export class Cupboard {
  /** @param {"localStorage" | "sessionStorage" | null} area @param {string} name */
  constructor(area, name) {
    this.prefix = `couplinglab.${name}.`;
    /** @type {Map<string, unknown>} */
    this.unstored = new Map();
    try {
      this.area = area && window[area];
    } catch {
      this.area = null;
    }
  }

  /** @param {string} key */
  get(key) {
    try {
      return this.unstored.get(key) ?? JSON.parse(this.area.getItem(this.prefix + key));
    } catch {
      return null;
    }
  }

  /** @param {string} key @param {unknown} value */
  set(key, value) {
    try {
      this.area.setItem(this.prefix + key, JSON.stringify(value));
      this.unstored.delete(key);
    } catch {
      this.unstored.set(key, value);
    }
  }

  /** @param {string} key */
  delete(key) {
    this.unstored.delete(key);
    this.area?.removeItem(this.prefix + key);
  }

  /** @returns {[string, any][]} */
  entries() {
    const stored = Object.keys(this.area ?? {})
      .filter((key) => key.startsWith(this.prefix))
      .map((key) => key.slice(this.prefix.length));
    return [...new Set([...stored, ...this.unstored.keys()])].flatMap((key) => {
      const value = this.get(key);
      return value === null ? [] : [[key, value]];
    });
  }
}
