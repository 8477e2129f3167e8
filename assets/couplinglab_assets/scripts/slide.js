// In Present, a lesson's step is a slide: its words, and the one or two cards that it is about.

/** @import { Dashboard } from "couplinglab/dashboard.js" */

const SMALLEST_TYPE = 0.7;

export class Slide {
  /** @param {Dashboard} page */
  constructor(page) {
    this.page = page;
    // Formulas are typeset some time after their text is shown.
    new MutationObserver(() => this.fit()).observe(page.lesson.body, {
      childList: true,
      subtree: true,
      attributeFilter: ["hidden"],
    });
    page.look.watchers.add(() => {
      this.arrange();
      this.fit();
    });
  }

  arrange() {
    const {
      root,
      look,
      channels: { lesson, state },
      stage,
      decay,
      editor,
      view,
    } = this.page;
    const isSlide = root.classList.toggle("slide", Boolean(look.presenting && lesson && lesson.view === state?.view));
    /** @type {Record<string, { el: HTMLElement }>} */
    const cards = { stage, decay, editor, ...Object.fromEntries(view.cards.entries()) };
    const featured = isSlide ? lesson.charts.filter((name) => cards[name]) : [];
    // A view may have fewer charts for this scenario than for the step's own.
    if (isSlide && !featured.length && cards[0]) featured.push(0);
    for (const [name, { el }] of Object.entries(cards)) {
      const place = featured.map(String).indexOf(name);
      el.style.order = el.classList.toggle("featured", place >= 0) ? String(place) : "";
    }
    root.classList.toggle("stacked", featured.length > 1 && featured.includes("editor"));
    root.classList.toggle("stage-first", featured.length > 1 && featured[0] === "stage");
    root.style.setProperty("--featured", String(featured.length || 1));
  }

  // The largest type in which all fits, the answer too, so that nothing moves when that is opened.
  fit() {
    const { body, answer } = this.page.lesson;
    body.style.fontSize = "";
    if (!this.page.look.presenting) return;
    const wasOpen = answer.open;
    answer.open = true;
    for (let size = 0.98; size >= SMALLEST_TYPE && body.scrollHeight > body.clientHeight; size -= 0.02)
      body.style.fontSize = `${size}em`;
    answer.open = wasOpen;
  }
}
