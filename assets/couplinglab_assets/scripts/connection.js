// Talking to the server. Both sides wait for an answer before they send more, so no queue can grow.

import { unpack } from "./wire.js";

const HEARTBEAT = 4000;
const SILENT_BEATS = 5;

export class Connection {
  constructor(model, { onChannel, onLost }) {
    Object.assign(this, { model, onLost, gesture: 0, gestures: 0, waiting: [], busy: false, silence: 0 });
    model.on("msg:custom", ({ channels, answered }) => {
      this.silence = 0;
      if (answered) this.busy = false;
      try {
        for (const [name, json] of channels) onChannel(name, unpack(json));
      } finally {
        model.send_msg({ command: "received" });
        this.flush();
      }
    });
    // Beats are counted instead of seconds, so that a laptop's sleep is not taken for silence.
    this.timer = setInterval(() => this.beat(), HEARTBEAT);
    model.on("remove", () => clearInterval(this.timer));
    model.document?.on_event("connection_lost", () => this.lose());
  }

  lose() {
    if (!this.lost) this.lost = this.onLost();
  }

  beat() {
    if (document.hidden) return;
    if (++this.silence > SILENT_BEATS) this.lose();
    else if (!this.busy) this.send("ping");
  }

  send(command, values = {}) {
    this.waiting.push({ command, values, gesture: this.gesture });
    this.flush();
  }

  // Like `send`, but it replaces an earlier position of the same drag that has not gone yet.
  drag(command, values) {
    const last = this.waiting.at(-1);
    const target = (entry) => JSON.stringify([entry.key, entry.chain, entry.index, Object.keys(entry.changes ?? {})]);
    if (last?.command === command && target(last.values) === target(values)) this.waiting.pop();
    this.send(command, values);
  }

  change(changes) {
    this.drag("change", { changes });
  }

  // All changes within one gesture are undone together.
  beginGesture() {
    this.gesture = ++this.gestures;
  }

  endGesture() {
    this.gesture = 0;
  }

  flush() {
    if (this.busy || this.lost || !this.waiting.length) return;
    this.busy = true;
    this.model.send_msg(this.waiting.shift());
  }
}
