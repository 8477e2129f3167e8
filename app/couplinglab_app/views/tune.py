"""A sweep over a key or two, with the value to use."""

import math
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from couplinglab import Scenario
from couplinglab.arrays import Floats
from couplinglab.estimates.lagged import has_lag
from couplinglab.scenario import Metric
from couplinglab.settings import Key, choice
from couplinglab.tuning.advice import Goal
from couplinglab.tuning.axes import SAMPLER_KEYS, numeric_keys
from couplinglab.tuning.point import phrase
from couplinglab.tuning.result import Sweep
from couplinglab.tuning.sweep import tune_gradually
from couplinglab.tuning.trial import Effort
from couplinglab_app.charts.tuning import detail_charts, key_label, sweep_charts
from couplinglab_app.mixing_wording import range_phrase
from couplinglab_app.views.base import VIEWS, Action, Frame, Menus, View

_EFFORT = Effort(per_pair=1e5, per_pair_given=1e5, total=2.5e8, pairs=2048)
# The effort does not know how dear a typed formula or a proof is, so the clock has the last word.
_MOST_SECONDS = 8.0


def _key_name(blank: str, label: str, doc: str) -> Any:
    return Key(blank, lambda _, name: str(name).strip() or blank, label=label, doc=doc)


class Options(Goal):
    over = _key_name("auto", "Sweep", "The numeric key to vary.")
    against = _key_name("none", "Against", "A second numeric key, for a heat map.")
    show = choice({"advice": (), "details": ()}, label="Show", doc="Which measures are drawn.")


@lru_cache(maxsize=16)
def _finished(scenario: Scenario, keys: tuple[str, ...], goal: Goal) -> list[Sweep]:
    """A place for the finished sweep, so that picking one of its points does not run it again."""
    return []


def _usual_key(scenario: Scenario) -> str:
    telling = (key for key in numeric_keys(scenario) if key in SAMPLER_KEYS or "potential." in key)
    return next(telling, "dimension")


def _menus(scenario: Scenario) -> Menus:
    usual, of_the_run = _usual_key(scenario), ("duration", "pairs", "seed")
    others = {
        key: key_label(key)
        for key in numeric_keys(scenario)
        if key not in (usual, *of_the_run) and "metric." not in key
    }
    menus = {"over": {"auto": key_label(usual), **others}, "against": {"none": "nothing", **others}}
    return menus if scenario.sampler == "euler" else {**menus, "bias_tolerance": {}}


def _clocks() -> Floats:
    """Time on the wall and on the processor, so that a busy machine does not cut a sweep short."""
    return np.array([time.monotonic(), time.process_time()])


def draw(scenario: Scenario, options: Options) -> Iterator[Frame | None]:
    over = _usual_key(scenario) if options.over == "auto" else options.over
    keys = (over,) if options.against == "none" else (over, options.against)
    goal = Goal(**{name: getattr(options, name) for name in Goal.declared()})
    swept = {key: Scenario.declared()[key].default for key in keys if key in SAMPLER_KEYS}
    base = scenario.replace(swept, metric=Metric())
    if kept := _finished(base, keys, goal):
        yield _frame(kept[0], options)
        return
    started, sweep = _clocks(), None
    points = 24 if len(keys) == 1 else 6
    sweeps = tune_gradually(base, keys, points=points, effort=_EFFORT, **goal.table())
    with closing(sweeps):
        for latest in sweeps:
            sweep = latest or sweep
            if sweep and sweep.progress == 1:
                kept.append(sweep)
            elif sweep and (_clocks() - started).min() > _MOST_SECONDS:
                yield _frame(replace(sweep, progress=1.0, is_settled=True), options, is_cut=True)
                return
            yield _frame(latest, options) if latest else None


def _text(sweep: Sweep, is_cut: bool) -> str:
    if not sweep.is_settled:
        return (
            "Lagged pairs are running at each value. More of them go to the values near the best."
        )
    sentences = [sweep.recommendation.reason.replace("*", r"\*")]
    sentences += [landmark.conditions for landmark in sweep.landmarks]
    if "bias" in sweep.points[0].measures:
        sentences.append(r"The bias is how far $E[x_i\,\partial_iU]$ lies above the target's 1.")
    if is_cut or sweep.recommendation.best is None:
        sentences.append("A view's work is limited: `couplinglab tune` goes further.")
    return " ".join([*sentences, "Click a point to put it on the stage."])


def _frame(sweep: Sweep, options: Options, is_cut: bool = False) -> Frame:
    advice, scenario = sweep.recommendation, sweep.scenario
    best = advice.best if sweep.is_settled else None
    facts: dict[str, Any] = {"points": len(sweep.points), "recommended": None}
    labels, actions = {"points": "values tried"}, []
    if best:
        low, high = advice.ranges[sweep.axes[0].key]
        facts |= {name: estimate.value for name, estimate in best.measures.items()} | {
            "recommended": best.value if len(sweep.axes) == 1 else "{:g}; {:g}".format(*best.value),
            "as_good": range_phrase(advice),
            "as_good_from": low,
            "as_good_to": high,
            "at_edge": bool(advice.edges),
            "cost": sweep.goal.cost(best).value,
        }
        shown = {"recommended": "recommended", "as_good": "as good", "cost": "gradient evaluations"}
        shown |= {"acceptance": "acceptance", "bias": "bias", "refresh_share": "refreshments"}
        labels = {name: label for name, label in shown.items() if name in facts} | labels
        actions.append(Action(f"Use {phrase(best.changes)}", best.changes))
    elif sweep.is_settled and scenario.coupling != (usual := scenario.process.couplings[0]):
        actions.append(Action("Use a coupling that meets", {"coupling": usual}))
    for name in ("ess_per_gradient", "energy_ess_per_time"):
        peak = sweep.peak(name) if len(sweep.axes) == 1 else None
        facts[f"best_for_{name}"] = peak.value if peak else math.nan
    return Frame(
        charts=(sweep_charts if options.show == "advice" else detail_charts)(sweep),
        text=_text(sweep, is_cut),
        facts=facts,
        labels=labels,
        actions=tuple(actions),
        table=sweep.table() if sweep.is_settled else {},
        progress=sweep.progress,
    )


VIEWS.register(
    View("tune", "Tune", 210, has_lag, draw, Options, aliases=("tuning", "sweep"), menus=_menus)
)
