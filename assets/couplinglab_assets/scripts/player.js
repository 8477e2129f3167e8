// The clock of the stage. It plays whatever film it holds, on the browser's own frames.

export class Player {
  constructor(playing, { onFrame, onEnd }) {
    Object.assign(this, { playing, onFrame, onEnd, film: null, moment: null, time: 0, speed: 1, held: false, steady: false, frames: 0 });
    this.requested = false;
    this.last = null;
  }

  load(film) {
    // A longer cut of the same film carries on where the shorter one was.
    if (film.name !== this.film?.name) Object.assign(this, { time: 0, moment: null });
    this.film = film;
    this.wake();
  }

  set(changes) {
    Object.assign(this, { moment: null }, changes);
    if ("time" in changes || !this.moving) this.last = null;
    this.wake();
  }

  get moving() {
    return this.playing && !this.held;
  }

  wake() {
    if (!this.requested) requestAnimationFrame((now) => this.tick(now));
    this.requested = true;
  }

  // A tab that was hidden resumes where it stopped, unless it is `steady`, as the room's clock must be.
  advance(now) {
    const { film, moving } = this;
    const seconds = Math.min(Math.max(now - (this.last ?? now), 0) / 1000, this.steady ? Infinity : 0.25);
    if (moving) this.time += seconds * film.pace * this.speed;
    this.last = moving ? now : null;
    if (this.time > film.end) {
      this.time = film.complete && moving ? 0 : film.end;
      if (this.time === 0) this.onEnd();
    }
  }

  tick(now) {
    this.requested = false;
    if (!this.film) return;
    this.advance(now);
    this.onFrame();
    this.frames += 1;
    if (this.moving) this.wake();
  }
}
