// An exported page: the stage and the decay plot, from data in the file itself.

import { DecayCard } from "couplinglab/decay.js";
import { el } from "couplinglab/dom.js";
import { locate } from "couplinglab/film.js";
import { listenToKeys, playbackKeys } from "couplinglab/keys.js";
import { Look } from "couplinglab/look.js";
import { Stage } from "couplinglab/stage.js";
import { unpack } from "couplinglab/wire.js";

/** @type {Payload.Replay} */
const recorded = unpack(document.getElementById("recording").textContent);
/** @type {HTMLElement} */
const page = document.querySelector(".lab");
const look = new Look(page, recorded.palette, new URLSearchParams(location.search).get("theme"));
const decay = new DecayCard(look, null);
const stage = new Stage(look, null, { onTime: (time) => decay.moveCursor(time), onEnd: nextPair });
let featured = 0;

function nextPair() {
  stage.load(recorded.films[++featured % recorded.films.length]);
}

function stepOneFrame() {
  const { film, time } = stage.player;
  stage.control({ playing: false, time: film.times[locate(film.times, time)[0] + 1] });
}

decay.el.append(el("p.caption", {}, recorded.reason));
page.querySelector("main").append(stage.el, decay.el);
stage.load(recorded.films[0]);
stage.showTally(recorded.decay.shares);
stage.alert.hidden = !recorded.decay.blow_up;
stage.alert.textContent = recorded.decay.blow_up;
decay.show(recorded.decay);
const rewind = () => stage.reset();
listenToKeys(document, page, {
  ...playbackKeys(stage),
  n: nextPair,
  f: () => look.togglePresenting(),
  s: stepOneFrame,
  pagedown: stepOneFrame,
  arrowright: stepOneFrame,
  pageup: rewind,
  arrowleft: rewind,
});
window.couplingLab = { stage, decay };
