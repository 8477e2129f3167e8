// The clock of the stage. It plays whatever film it holds, on the browser's own frames.

export class Player {
  constructor(playing, { onFrame, onEnd }) {
    Object.assign(this, { playing, onFrame, onEnd, film: null, moment: null, time: 0, speed: 1, held: false, frames: 0 });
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
    this.wake();
  }

  wake() {
    if (!this.requested) requestAnimationFrame((now) => this.tick(now));
    this.requested = true;
  }

  tick(now) {
    this.requested = false;
    const { film } = this;
    if (!film) return;
    const moving = this.playing && !this.held;
    // A tab that was hidden resumes where it stopped.
    if (moving && this.last !== null) this.time += Math.min((now - this.last) / 1000, 0.25) * film.pace * this.speed;
    this.last = moving ? now : null;
    if (this.time > film.end) {
      this.time = film.complete && moving ? 0 : film.end;
      if (this.time === 0) this.onEnd();
    }
    this.onFrame();
    this.frames += 1;
    if (moving) this.wake();
  }
}
