// This tab's part in the room: its buttons, and the clock that it reports or follows.

import { button, el, setText } from "couplinglab/dom.js";
import { roomMenu } from "couplinglab/menus.js";

/** @import { Dashboard } from "couplinglab/dashboard.js" */

const CLOCK_INTERVAL = 2000;
// Seconds of play by which a follower may be off. Less is left alone, so that the picture does not stutter.
const CLOCK_TOLERANCE = 0.4;

export class RoomPart {
  /** @param {Dashboard} page */
  constructor({ root, look, server, stage }) {
    this.root = root;
    this.look = look;
    this.server = server;
    this.player = stage.player;
    /** @type {Partial<Payload.Role>} */
    this.role = {};
    /** @type {Payload.Clock & { at: number }} */
    this.clock = null;
    this.button = button("", () => this.use(), ".room");
    this.mine = button("Back to mine", () => server.send("back_to_mine"));
    this.el = el(".row.roles", {}, this.mine, this.button);
    this.show({}, false);
    setInterval(() => this.report(false), CLOCK_INTERVAL);
  }

  get isIn() {
    return Boolean((this.role.following && this.role.live) || this.role.waiting);
  }

  /** @param {Partial<Payload.Role>} role @param {boolean} hasOwn */
  show(role, hasOwn) {
    this.role = role;
    this.player.steady = Boolean(role.presenter);
    this.root.classList.toggle("following", Boolean(role.following && role.live));
    this.el.hidden = this.button.hidden = !(role.live || role.waiting || role.refused);
    this.mine.hidden = !(role.following && hasOwn);
    const asStudent = role.waiting
      ? "Waiting for the presenter"
      : role.following
        ? "Following · explore"
        : "Rejoin the room";
    setText(
      this.button,
      role.presenter ? `Room: ${role.followers} following` : role.refused ? `Not steering · ${asStudent}` : asStudent,
    );
    this.button.dataset.state = role.refused ? "refused" : role.presenter || role.following ? "live" : "";
  }

  use() {
    if (this.role.presenter) roomMenu(this.root, this.role.invitation);
    else this.server.send(this.role.following || this.role.waiting ? "break_away" : "rejoin");
  }

  /**
   * A hidden tab gets no frames, so the time is brought up to date here.
   * @param {boolean} chosen
   */
  report(chosen) {
    const { player, role } = this;
    if (!player.film || !role.presenter) return;
    player.advance(performance.now());
    role.leads ||= chosen;
    const { film, time, playing, speed } = player;
    this.server[chosen ? "drag" : "sendIfIdle"]("clock", { film: film.name, time, playing, speed, chosen });
  }

  /** @param {Payload.Clock} clock */
  hear(clock) {
    this.clock = clock && { ...clock, at: performance.now() / 1000 - clock.age };
  }

  follow() {
    const { player, clock, role } = this;
    if (!clock || !player.film || !(role.following || (role.presenter && !role.leads))) return;
    const pace = Number(clock.playing) * player.film.pace * clock.speed;
    const time = Math.min(clock.time + pace * (performance.now() / 1000 - clock.at), player.film.end);
    const isOff = clock.film === player.film.name && Math.abs(time - player.time) > CLOCK_TOLERANCE * pace + 1e-9;
    const playing = clock.playing && !this.look.calm;
    player.set({ playing, speed: clock.speed, ...(isOff ? { time } : { moment: playing ? null : player.moment }) });
  }
}
