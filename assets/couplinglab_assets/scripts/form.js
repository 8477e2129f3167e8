// Native form controls for the keys that the server describes. It is the server that checks values.

import { clamp, el, setText, short } from "./dom.js";
import { setTex } from "./tex.js";

const NOTCHES = 200;

function slider(field, onInput) {
  const [low, high] = field.slider;
  const log = low > 0 && high / low >= 30;
  const [forth, back] = log ? [Math.log, Math.exp] : [(value) => value, (value) => value];
  const span = forth(high) - forth(low);
  const unit = 10 ** Math.ceil(Math.log10((high - low) / NOTCHES));
  const valueAt = (notch) => {
    const value = back(forth(low) + (notch / NOTCHES) * span);
    const tidy = Number(log ? short(value, 2) : short(Math.round(value / unit) * unit, 6));
    return clamp(field.whole ? Math.round(tidy) : tidy, low, high);
  };
  const input = el("input", { type: "range", min: 0, max: NOTCHES, "aria-label": `${field.label} slider` });
  let shown;
  input.addEventListener("input", () => onInput((shown = valueAt(input.valueAsNumber))));
  // An arrow key goes on to the next different value, however many notches that takes.
  input.addEventListener("keydown", (event) => {
    const direction = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 }[event.key];
    if (!direction) return;
    let notch = input.valueAsNumber;
    while (notch + direction > 0 && notch + direction < NOTCHES && valueAt(notch + direction) === shown) notch += direction;
    input.value = notch;
  });
  const set = (value) => {
    if (value !== shown) input.value = value === null ? NOTCHES : ((forth(Math.max(value, low)) - forth(low)) / span) * NOTCHES;
    shown = value;
  };
  return { input, set };
}

class Field {
  constructor(field, handlers) {
    const label = el("span.label", {}, field.label);
    const send = (value) => handlers.change(field.key, value);
    this.error = el("p.error", { role: "alert", hidden: true });
    this.tex = el(".formula");
    if (field.choices) {
      this.input = el("select", { onchange: () => send(this.input.value) }, Object.entries(field.choices).map(([value, title]) => el("option", { value }, title)));
    } else {
      this.input = el("input", { type: "text", spellcheck: "false", autocapitalize: "off", autocomplete: "off" });
      this.input.addEventListener("input", () => (this.typing = true));
      this.input.addEventListener("change", () => {
        this.typing = false;
        send(this.input.value);
      });
    }
    this.input.setAttribute("aria-label", field.label);
    if (field.slider) {
      this.slider = slider(field, (value) => {
        this.input.value = value;
        send(value);
      });
      this.slider.input.addEventListener("pointerdown", () => {
        this.held = true;
        handlers.begin();
      });
      for (const type of ["pointerup", "pointercancel"]) {
        this.slider.input.addEventListener(type, () => {
          this.held = false;
          handlers.end();
        });
      }
    }
    this.el = el(`.field.${field.kind}`, { "data-key": field.key, title: field.help }, el("label", {}, label, this.input), this.slider?.input, this.tex, this.error);
  }

  show({ text, value, tex }) {
    // What is being typed or dragged, or was refused, stays as the user left it.
    if (!this.held && !this.typing && this.error.hidden) this.input.value = text;
    if (!this.held) this.slider?.set(value);
    this.tex.hidden = !tex;
    if (tex) setTex(this.tex, tex);
  }
}

export class Form {
  constructor(handlers) {
    Object.assign(this, { handlers, fields: new Map(), sections: new Map(), el: el(".form") });
  }

  show(groups) {
    this.groups = groups;
    const fields = new Map();
    const sections = groups.map(({ title, fields: described }) => {
      const nodes = described.map((field) => {
        const shape = JSON.stringify([field.key, field.label, field.kind, field.slider, field.choices]);
        fields.set(shape, this.fields.get(shape) ?? new Field(field, this.handlers));
        fields.get(shape).show(field);
        return fields.get(shape).el;
      });
      if (!this.sections.has(title)) this.sections.set(title, { heading: el("h2", { hidden: !title }, title), el: el("section") });
      const section = this.sections.get(title);
      reconcile(section.el, [section.heading, ...nodes]);
      return section.el;
    });
    reconcile(this.el, sections);
    this.fields = fields;
  }

  // Shows `text` under the typed field `key`, and says whether there is one. Other errors are cleared.
  blame(key, text, place) {
    let found = false;
    for (const field of this.fields.values()) {
      const blamed = field.el.dataset.key === key && field.input.type === "text" && field.el.offsetParent !== null;
      field.error.hidden = !blamed;
      field.input.setAttribute("aria-invalid", blamed);
      if (!blamed) continue;
      setText(field.error, text);
      if (place != null) field.input.setSelectionRange(place, place + 1);
      field.error.scrollIntoView({ block: "nearest" });
      found = true;
    }
    if (this.groups) this.show(this.groups);
    return found;
  }
}

// Nodes that stay are not moved, so that they keep the focus and any drag.
function reconcile(parent, nodes) {
  for (const child of [...parent.children]) if (!nodes.includes(child)) child.remove();
  nodes.forEach((node, i) => parent.children[i] === node || parent.insertBefore(node, parent.children[i] ?? null));
}
