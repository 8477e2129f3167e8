// The page: it lays the cards out, and passes each of the server's channels to the card that shows it.

import { Connection } from "./connection.js";
import { DecayCard } from "./decay.js";
import { button, el, setStale } from "./dom.js";
import { Editor } from "./editor.js";
import { Form } from "./form.js";
import { guardDoubleClicks, listenToKeys, playbackKeys } from "./keys.js";
import { LessonCard } from "./lesson.js";
import { Look } from "./look.js";
import { chartMenu, galleryMenu, saveFile } from "./menus.js";
import { Tabs, topBar } from "./navigation.js";
import { Notice } from "./notice.js";
import { Place } from "./place.js";
import { RoomPart } from "./room.js";
import { Shelf } from "./shelf.js";
import { Slide } from "./slide.js";
import { Stage } from "./stage.js";
import { loadMathJaxFrom } from "./tex.js";
import { ViewCards } from "./view.js";
import { bytesOf } from "./wire.js";

// The commands that are worth repeating after a reload, if they were never answered.
const EDITS = ["change", "enter", "move_start", "set_handles", "pull", "set_option"];
const REPLACED = { text: "This drag made a new f. Your earlier one is under My work.", mild: true, offer: { label: "Bring it back", command: "undo" } };

class Dashboard {
  constructor(model, root) {
    const setup = (this.setup = JSON.parse(model.setup));
    Object.assign(this, { root, channels: {} });
    const server = (this.server = new Connection(model, { onNews: (news) => this.receive(news), onLost: () => this.recover() }));
    const place = (this.place = new Place(setup.standalone, { onRetrace: (link) => this.retrace(link), unfinished: () => this.unfinished() }));
    const look = (this.look = new Look(root, setup.palette, place.theme));
    server.offerChart = (chart) => chartMenu(root, server, chart);
    server.clockChanged = () => this.room.report(true);
    server.filmEnded = () => server.lost || this.room.role.following || server.send("film_ended");

    this.shelf = new Shelf(place.embed === null);
    this.decay = new DecayCard(look, server);
    this.stage = new Stage(look, server, (time) => this.decay.moveCursor(time));
    this.editor = new Editor(look, server, () => this.notice.show(REPLACED));
    this.view = new ViewCards(look, server);
    const handlers = {
      change: (key, value) => server.change({ [key]: value }),
      enter: (key, text) => server.send("enter", { key, text }),
      discard: (key) => key in this.form.drafts && server.send("discard", { key }),
      begin: () => server.beginGesture(),
      end: () => server.endGesture(),
    };
    this.form = new Form(handlers);
    this.lesson = new LessonCard(server, handlers);
    this.notice = new Notice(server, [this.form, this.lesson.form, this.view.options]);
    this.room = new RoomPart(this);
    this.slide = new Slide(this);
    this.tabs = new Tabs(server);
    root.append(topBar(this), this.lesson.el, el("aside.controls", { "aria-label": "Controls" }, this.form.el),
      el("main", {}, this.tabs.el, this.stage.el, this.decay.el, this.editor.el, this.view.summary, this.view.grid), this.notice.el);
    if (place.embed !== null) root.dataset.embed = place.embed;

    guardDoubleClicks(root);
    listenToKeys(setup.standalone ? document : root, root, this.keys());
    model.on("after_render", () => look.set({}));
    server.send("hello", place.greeting());
    for (const [command, values] of place.toRepeat) server.send(command, values);
    if (!setup.standalone) server.send("mathjax");
  }

  keys() {
    const { stage, lesson, server } = this;
    const forth = () => (lesson.lesson ? lesson.go(1) : stage.step());
    const back = () => (lesson.lesson ? lesson.go(-1) : stage.reset());
    return {
      ...playbackKeys(stage), s: () => stage.step(), n: () => server.send("next_pair"), f: () => this.look.togglePresenting(), a: () => lesson.toggleAnswer(),
      pagedown: forth, arrowright: forth, pageup: back, arrowleft: back, "ctrl+z": () => server.send("undo"),
    };
  }

  receive(news) {
    const { channels, place, room } = this;
    const isAbout = (...names) => news.some(([name]) => names.includes(name));
    for (const [name, data] of news) this.show(name, data);
    if (channels.role) room.show(channels.role, place.kept.get("own") !== null);
    if (isAbout("role", "clock", "film")) room.follow();
    if (isAbout("state", "lesson", "view")) this.slide.arrange();
    this.editor.undo.disabled = !place.kept.get("undo")?.length;
    this.markStale();
    const isLeaving = channels.checking || this.server.unanswered(["retrace", "rejoin"]).length;
    if (channels.state && !isLeaving) place.remember(channels.state, room.isIn);
  }

  show(name, data) {
    const { stage, root, place } = this;
    const [, kind, subject] = name.match(/^(\S*) ?(.*)/s);
    if (!subject) this.channels[name] = data;
    const handlers = {
      state: () => this.showState(data),
      film: () => {
        stage.load(data);
        if (this.setup.standalone) setTimeout(() => loadMathJaxFrom(this.setup.mathjax), 50);
      },
      proof: () => this.editor.show(data),
      decay: () => this.showDecay(data),
      view: () => this.view.show(data),
      lesson: () => {
        root.classList.toggle("in-lesson", data !== null);
        this.lesson.show(data);
        if (data && place.embed === null) place.lasting.set(`step of ${data.course}`, data.step);
      },
      answer: () => this.lesson.reveal(data),
      moment: () => stage.showMoment(data),
      clock: () => this.room.hear(data),
      notice: () => this.notice.show(data),
      complaint: () => this.notice.show(data),
      drafts: () => [this.form, this.lesson.form].forEach((form) => form.showDrafts(data)),
      kept: () => place.kept.set(subject, data),
      made: () => this.shelf.add(subject, data),
      shown: () => this.shelf.add(subject, data),
      mathjax: () => loadMathJaxFrom(URL.createObjectURL(new Blob([data], { type: "text/javascript" }))),
      gallery: () => galleryMenu(root, this.server, data),
      download: () => {
        saveFile(data.name, bytesOf(data.data));
        this.notice.show(null);
      },
    };
    handlers[kind]?.();
  }

  markStale() {
    const { state, film, decay, proof, lesson, checking = false } = this.channels;
    const { stage, editor } = this;
    // During a drag of f everything is a moment behind, and is meant to be watched.
    const isBehind = (shown) => checking || (!editor.grabbed && shown?.scenario !== state?.scenario);
    const isOldRun = checking || decay?.run !== state?.run;
    this.decay.setStale(isOldRun || isBehind(decay));
    editor.setStale(isBehind(proof));
    this.view.markStale(checking);
    setStale(isOldRun, stage.tally, stage.alert);
    setStale(checking || film?.run !== state?.run, stage.caption);
    setStale(checking || Boolean(lesson?.stale && !editor.grabbed), this.lesson.text, this.lesson.task, this.lesson.answerText);
    if (!film) stage.setWaiting("Preparing the simulation. The first time, this compiles it.");
    else stage.setWaiting(checking ? "Compiling…" : film.run !== state?.run ? "Simulating…" : "");
  }

  showState(state) {
    this.root.classList.toggle("in-view", Boolean(state.view));
    this.form.show(state.controls);
    this.lesson.showState(state);
    this.editor.showState(state);
    this.view.showState(state, this.channels.view);
    if (state.link !== this.shownLink && this.shownLink && !this.channels.notice && !this.notice.isMild) this.notice.show(null);
    this.shownLink = state.link;
    this.tabs.show(state);
  }

  showDecay(decay) {
    this.decay.show(decay);
    this.stage.showTally(decay.shares);
    const { alert } = this.stage;
    alert.hidden = !decay.blow_up;
    alert.replaceChildren(el("span", {}, decay.blow_up), decay.remedy ? button(decay.remedy.label, () => this.server.change(decay.remedy.changes)) : "");
  }

  retrace(link) {
    const toRoom = new URLSearchParams(link).has("room") && !this.room.role.presenter;
    return toRoom ? this.server.send("rejoin") : this.server.send("retrace", { link });
  }

  // The commands that would bring a reloaded page to where this one is.
  unfinished() {
    const enter = ([key, text]) => ["enter", { key, text }];
    const refused = Object.entries(this.form.drafts).map(([key, { text }]) => enter([key, text]));
    const typing = [this.form, this.lesson.form].flatMap((form) => form.typing().map(enter));
    const reveal = this.lesson.revealed ? [["reveal", { shown: true }]] : [];
    return [...refused, ...this.server.unanswered(EDITS), ...typing, ...reveal];
  }

  // A notebook's kernel is silent whenever it runs a cell, so silence there is no loss.
  recover() {
    if (!this.setup.standalone) return false;
    this.root.classList.add("lost");
    for (const node of this.root.querySelectorAll(".remote, .controls, .editor, .tabs, .roles, .steps, .form, .start")) node.inert = node.classList.toggle("cut-off", true);
    this.notice.show({ text: "The server is out of reach. Your experiment is safe, and returns when the server does. Save still gives its file and its link." });
    this.place.reloadWhenReachable(() => !this.root.querySelector("dialog form"));
    return true;
  }
}

export function render({ model, el: host }) {
  const root = host.appendChild(el(".lab", { tabindex: -1 }));
  // For scripts that drive the page, such as tests and benchmarks.
  window.couplingLab = new Dashboard(model, root);
}
