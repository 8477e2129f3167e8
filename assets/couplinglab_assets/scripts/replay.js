// An exported page: the stage and the decay plot, from data in the file itself.

import { DecayCard } from "./decay.js";
import { el } from "./dom.js";
import { locate } from "./film.js";
import { listenToKeys, playbackKeys } from "./keys.js";
import { Look } from "./look.js";
import { Stage } from "./stage.js";
import { unpack } from "./wire.js";

const recorded = unpack(document.getElementById("recording").textContent);
const page = document.querySelector(".lab");
const style = new Look(page, recorded.palette, new URLSearchParams(location.search).get("theme"));
const decayCard = new DecayCard(style, null);
const stageCard = new Stage(style, null, (time) => decayCard.moveCursor(time));
let featured = 0;
const nextPair = () => stageCard.load(recorded.films[++featured % recorded.films.length]);
stageCard.player.onEnd = nextPair;

function stepOneFrame() {
  const { film, time } = stageCard.player;
  stageCard.control({ playing: false, time: film.times[locate(film.times, time)[0] + 1] });
}

decayCard.el.append(el("p.caption", {}, recorded.reason));
page.querySelector("main").append(stageCard.el, decayCard.el);
stageCard.load(recorded.films[0]);
stageCard.showTally(recorded.decay.shares);
stageCard.alert.hidden = !recorded.decay.blow_up;
stageCard.alert.textContent = recorded.decay.blow_up;
decayCard.show(recorded.decay);
const rewind = () => stageCard.reset();
listenToKeys(document, page, {
  ...playbackKeys(stageCard), n: nextPair, f: () => style.togglePresenting(),
  s: stepOneFrame, pagedown: stepOneFrame, arrowright: stepOneFrame, pageup: rewind, arrowleft: rewind,
});
window.couplingLab = { stage: stageCard, decay: decayCard };
