// An exported page: the stage and the decay plot, from data in the file itself.

import { DecayCard } from "./decay.js";
import { el } from "./dom.js";
import { Look } from "./look.js";
import { Stage } from "./stage.js";
import { unpack } from "./wire.js";

const recorded = unpack(document.getElementById("recording").textContent);
const page = document.querySelector(".lab");
const style = new Look(page, recorded.palette, new URLSearchParams(location.search).get("theme"));
const decayCard = new DecayCard(style, null);
const stageCard = new Stage(style, null, (time) => decayCard.moveCursor(time));
let featured = 0;
stageCard.player.onEnd = () => stageCard.load(recorded.films[++featured % recorded.films.length]);

decayCard.el.append(el("p.caption", {}, recorded.reason));
page.querySelector("main").append(stageCard.el, decayCard.el);
stageCard.load(recorded.films[0]);
stageCard.showTally(recorded.decay.shares);
stageCard.alert.hidden = !recorded.decay.blow_up;
stageCard.alert.textContent = recorded.decay.blow_up;
decayCard.show(recorded.decay);
window.couplingLab = { stage: stageCard, decay: decayCard };
