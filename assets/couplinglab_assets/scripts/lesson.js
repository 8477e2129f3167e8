// The present step of a course.

import { el, iconButton, setText } from "./dom.js";
import { Form } from "./form.js";
import { setProse } from "./tex.js";

export class LessonCard {
  constructor(server, handlers) {
    Object.assign(this, { server, lesson: null, fields: [], form: new Form(handlers) });
    this.course = el("span.note");
    this.title = el("h2");
    this.text = el(".prose");
    this.task = el(".prose.task");
    this.answerText = el(".prose");
    this.answer = el("details", {}, el("summary", {}, "Answer"), this.answerText);
    this.back = iconButton("left", "Previous step", () => this.go(-1), "Page Up");
    this.forth = iconButton("right", "Next step", () => this.go(1), "Page Down");
    this.steps = el("select", { "aria-label": "Step", onchange: () => this.open(this.steps.selectedIndex) });
    this.el = el("section.card.lesson", { "aria-label": "Lesson" },
      el("header", {}, this.course, iconButton("close", "Leave the course", () => server.send("open_lesson", { course: "", step: 0 }))),
      el(".scroll", { tabindex: 0 }, this.title, this.text, this.task, this.form.el, this.answer),
      el(".row.steps", {}, this.back, this.steps, this.forth));
  }

  open(step) {
    this.wanted = step;
    this.server.send("open_lesson", { course: this.lesson.course, step });
  }

  // Counted from the step last asked for, so that quick clicks are not lost.
  go(by) {
    const step = this.wanted + by;
    if (step >= 0 && step < this.lesson.titles.length) this.open(step);
  }

  showControls(groups) {
    if (groups) this.fields = groups.flatMap((group) => group.fields);
    const fields = this.fields.filter((field) => this.lesson?.controls.includes(field.key));
    this.form.show([{ title: "", fields: fields.map((field) => ({ ...field, tex: null })) }]);
  }

  show(lesson) {
    const moved = lesson?.course !== this.lesson?.course || lesson?.step !== this.lesson?.step;
    this.lesson = lesson;
    if (!lesson) return;
    this.showControls();
    if (moved) {
      this.wanted = lesson.step;
      this.answer.open = false;
      this.steps.replaceChildren(...lesson.titles.map((title, i) => el("option", { selected: i === lesson.step }, `${i + 1}/${lesson.titles.length} ${title}`)));
    }
    setText(this.course, lesson.course_title);
    setText(this.title, lesson.titles[lesson.step]);
    setProse(this.text, lesson.text);
    setProse(this.task, lesson.task);
    setProse(this.answerText, lesson.answer);
    this.task.hidden = !lesson.task;
    this.answer.hidden = !lesson.answer;
    this.back.disabled = lesson.step === 0;
    this.forth.disabled = lesson.step === lesson.titles.length - 1;
  }
}
