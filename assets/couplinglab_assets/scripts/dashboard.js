// The page: it lays the cards out, and passes each of the server's channels to the card that shows it.

import { Connection } from "./connection.js";
import { DecayCard } from "./decay.js";
import { button, el, iconButton, setText } from "./dom.js";
import { Editor } from "./editor.js";
import { Form } from "./form.js";
import { LessonCard } from "./lesson.js";
import { Look } from "./look.js";
import { chartMenu, fileMenu, galleryMenu, helpMenu, lessonMenu, roomMenu, saveFile, uploader } from "./menus.js";
import { Place } from "./place.js";
import { listenToKeys } from "./keys.js";
import { Stage } from "./stage.js";
import { loadMathJaxFrom } from "./tex.js";
import { ViewCards } from "./view.js";

const CLOCK_INTERVAL = 2000;

class Dashboard {
  constructor(model, root) {
    const setup = (this.setup = JSON.parse(model.setup));
    Object.assign(this, { root, channels: {}, place: new Place(setup.standalone) });
    const look = (this.look = new Look(root, setup.palette, this.place.theme));
    const server = (this.server = new Connection(model, { onChannel: (name, data) => this.receive(name, data), onLost: () => this.recover() }));
    server.offerChart = (chart) => chartMenu(root, server, chart);
    server.clockChanged = () => this.sendClock();
    server.filmEnded = () => this.channels.role?.following || server.send("next_pair");

    this.decay = new DecayCard(look, server);
    this.stage = new Stage(look, server, (time) => this.decay.moveCursor(time));
    this.editor = new Editor(look, server);
    this.view = new ViewCards(look, server);
    const set = (key, value) => server.change({ [key]: value });
    const handlers = { change: set, begin: () => server.beginGesture(), end: () => server.endGesture() };
    this.form = new Form(handlers);
    this.lesson = new LessonCard(server, handlers);
    this.notice = el(".notice", { role: "alert", hidden: true });
    root.append(this.header(), this.lesson.el, el("aside.controls", { "aria-label": "Controls" }, this.form.el),
      el("main", {}, this.tabs, this.stage.el, this.decay.el, this.editor.el, this.view.summary, this.view.grid), this.notice);
    if (this.place.embed !== null) root.dataset.embed = this.place.embed;

    listenToKeys(setup.standalone ? document : root, this);
    document.addEventListener("fullscreenchange", () => document.fullscreenElement || look.set({ presenting: false }));
    addEventListener("resize", () => look.set({}));
    model.on("after_render", () => look.set({}));
    setInterval(() => this.sendClock(), CLOCK_INTERVAL);
    server.send("hello", { link: this.place.query, secret: this.place.secret, joins: this.place.joins });
    if (!setup.standalone) server.send("mathjax");
  }

  header() {
    const { root, server, setup } = this;
    const upload = uploader(server, setup.upload_limit);
    this.tabs = el("nav.tabs", { "aria-label": "Views" });
    this.roomButton = button("", () => this.useRoom(), ".room");
    this.roomButton.hidden = true;
    const logo = el("span.logo", { "aria-hidden": "true" }, el("i.key-points"), el("i.key-diamond"));
    return el("header.top", {}, el("h1", {}, logo, "Coupling Lab"),
      button("Two copies of a random walk, linked so that they meet. How fast, and can we prove it?", () => helpMenu(root), ".quiet.tagline"),
      this.roomButton,
      button("Lessons", () => lessonMenu(root, server, setup.courses), ".primary"),
      button("Gallery", () => server.send("gallery"), ".quiet"),
      button("Open", () => upload.click(), ".quiet"), upload,
      button("Save", () => fileMenu(root, server, this.place.linkTo(this.channels.state)), ".quiet"),
      iconButton("sliders", "Show or hide the controls", () => root.classList.toggle("controls-flipped")),
      iconButton("theme", "Light or dark", () => this.switchTheme()),
      iconButton("present", "Present", () => this.present(), "F"),
      el("button.quiet.square", { type: "button", "aria-label": "Help and keys", onclick: () => helpMenu(root) }, "?"));
  }

  receive(name, data) {
    this.channels[name] = data;
    const { stage, root } = this;
    const following = this.channels.role?.following;
    const handlers = {
      state: () => this.showState(data),
      role: () => this.showRole(data),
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
      },
      moment: () => data?.film === stage.player.film?.name && stage.player.set({ moment: data, time: data.time, playing: false }),
      clock: () => following && this.followClock(data),
      notice: () => this.showNotice(data),
      complaint: () => this.showNotice(data),
      checking() {},
      mathjax: () => loadMathJaxFrom(URL.createObjectURL(new Blob([data], { type: "text/javascript" }))),
      gallery: () => galleryMenu(root, this.server, data),
      download: () => {
        saveFile(data);
        this.showNotice(null);
      },
    };
    handlers[name]();
    this.markStale();
  }

  // Whatever still shows an earlier scenario says so, after a moment's grace.
  markStale() {
    const { state, film, decay, checking } = this.channels;
    this.decay.setStale(state?.run !== decay?.run);
    if (!film) this.stage.setWaiting("Preparing the simulation. The first time, this compiles it.");
    else this.stage.setWaiting(checking ? "Compiling…" : film.run !== state?.run ? "Simulating…" : "");
  }

  showState(state) {
    this.root.classList.toggle("in-view", Boolean(state.view));
    this.form.show(state.controls);
    this.lesson.showControls(state.controls);
    this.editor.showState(state);
    this.view.showState(state, this.channels.view);
    if (state.link !== this.shownLink && !this.channels.notice && !this.notice.matches(".mild")) this.showNotice(null);
    this.shownLink = state.link;
    const tabs = JSON.stringify(state.tabs);
    if (tabs !== this.shownTabs) {
      this.tabs.replaceChildren(...Object.entries(state.tabs).map(([view, title]) =>
        el("button", { type: "button", "data-view": view, onclick: () => this.server.send("open_view", { view }) }, title)));
    }
    this.shownTabs = tabs;
    for (const tab of this.tabs.children) tab.setAttribute("aria-current", tab.dataset.view === state.view);
    this.place.remember(state, this.channels.role);
  }

  showDecay(decay) {
    this.decay.show(decay);
    this.stage.showTally(decay.shares);
    const { alert } = this.stage;
    alert.hidden = !decay.blow_up;
    alert.replaceChildren(el("span", {}, decay.blow_up), decay.remedy ? button(decay.remedy.label, () => this.server.change(decay.remedy.changes)) : "");
  }

  showNotice(notice) {
    const atField = [this.form, this.lesson.form, this.view.options].map((form) => form.blame(notice?.key, notice?.text, notice?.place)).includes(true);
    this.notice.hidden = !notice || atField;
    this.notice.classList.toggle("mild", Boolean(notice?.mild));
    if (!notice) return;
    const offer = notice.offer && button(notice.offer.label, () => this.server.send("open_link", { link: notice.offer.link }));
    this.notice.replaceChildren(el("span", {}, notice.text), offer ?? "", iconButton("close", "Dismiss", () => (this.notice.hidden = true)));
  }

  showRole(role) {
    this.roomButton.hidden = !role.live;
    setText(this.roomButton, role.presenter ? `Room: ${role.followers} following` : role.following ? "Following · explore" : "Rejoin the room");
    this.roomButton.classList.toggle("live", role.presenter || role.following);
    if (this.channels.state) this.place.remember(this.channels.state, role);
    if (role.following && this.channels.clock) this.followClock(this.channels.clock);
  }

  useRoom() {
    const { role } = this.channels;
    if (role.presenter) roomMenu(this.root, role.invitation);
    else this.server.send(role.following ? "break_away" : "rejoin");
  }

  sendClock() {
    const { film, time, playing, speed } = this.stage.player;
    if (film && this.channels.role?.presenter) this.server.drag("clock", { time, playing, speed });
  }

  followClock(clock) {
    const { player } = this.stage;
    if (!clock || !player.film) return;
    // Small differences are left alone, so that the picture does not stutter.
    const off = Math.abs(clock.time - player.time) > (clock.playing ? 0.4 * player.film.pace * clock.speed : 1e-9);
    const playing = clock.playing && !this.look.calm;
    player.set({ playing, speed: clock.speed, ...(off ? { time: clock.time } : { moment: playing ? null : player.moment }) });
  }

  switchTheme() {
    this.look.set({ theme: this.look.theme === "dark" ? "light" : "dark" });
    this.place.keepTheme(this.look.theme);
  }

  present() {
    const presenting = !this.look.presenting;
    this.root.classList.remove("controls-flipped");
    this.look.set({ presenting });
    if (presenting) this.root.requestFullscreen?.().catch(() => {});
    else if (document.fullscreenElement) document.exitFullscreen();
  }

  // A notebook's kernel is silent whenever it runs a cell, so silence there is no loss.
  recover() {
    if (!this.setup.standalone) return false;
    this.root.classList.add("lost");
    this.showNotice({ text: "The server is out of reach. Your experiment is safe in this page's address, and returns when the server does." });
    this.place.reloadWhenReachable();
    return true;
  }
}

export function render({ model, el: host }) {
  const root = host.appendChild(el(".lab", { tabindex: -1 }));
  // For scripts that drive the page, such as tests and benchmarks.
  window.couplingLab = new Dashboard(model, root);
}
