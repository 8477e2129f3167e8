"""How far the sampler is from equilibrium, bounded by pairs in which X runs ahead."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from couplinglab import Scenario
from couplinglab.estimates.lagged import has_lag
from couplinglab.estimates.mixing import Mixing, mixing_gradually
from couplinglab.estimates.observables import read_observable
from couplinglab.estimates.pilot import Allowance
from couplinglab.estimates.quadrature import exact_values
from couplinglab.settings import Key, Settings
from couplinglab_app.charts.mixing import mixing_charts
from couplinglab_app.views.base import VIEWS, Action, Frame, View
from couplinglab_app.views.meeting import ways_to_meet
from couplinglab_app.words.markup import literal
from couplinglab_app.words.mixing_wording import (
    divergent_phrase,
    doubts_phrase,
    estimate_phrase,
    mixing_time_phrase,
)
from couplinglab_app.words.wording import remedy

_ALLOWANCE = Allowance(pilot=7e5, given=7e5, total=7e7)
# The doubts that more work than a view's might remove.
_OF_WORK = ("censored", "missed basin", "unreached")


class Options(Settings):
    observable: Any = Key(
        "x1",
        read_observable,
        label="Mean of",
        doc="A formula in the coordinates or a model's names.",
    )


def draw(scenario: Scenario, options: Options) -> Iterator[Frame | None]:
    results = mixing_gradually(scenario, options.observable, allowance=_ALLOWANCE)
    with closing(results):
        for result in results:
            yield _frame(scenario, result) if result else None


def _text(scenario: Scenario, result: Mixing) -> str:
    chosen = "" if scenario.lag or result.mended else "a pilot run's choice"
    notes = ", ".join(filter(None, (scenario.process.in_steps(result.lag), chosen)))
    aside = f" ({notes})" * bool(notes)
    sentences = [f"Both chains start from $x_0$, and X runs $L$ = {result.lag:g} ahead{aside}."]
    if result.trusted:
        sentences += [
            r"The bound $E\lceil(\tau-t)/L\rceil_+$ on the distance to equilibrium falls below 1/4"
            f" after a time of {mixing_time_phrase(result)}.",
            literal(result.mended) or "The gaps between X and Y remove the start's bias.",
        ]
        if scenario.process.biased:
            sentences.append("Equilibrium here is the chain's own, which is not quite the target.")
    elif result.progress < 1:
        sentences.append(doubts_phrase(result))
    else:
        sentences += [
            "**No mixing time and no estimate.**",
            literal(doubts_phrase(result)),
        ]
        if result.meetings.met.any() and result.doubts[0].kind in _OF_WORK:
            sentences.append("`couplinglab run --mixing` works longer than a view.")
    if result.divergent and result.progress == 1:
        sentences.append(divergent_phrase(result))
    return " ".join(sentences)


def _frame(scenario: Scenario, result: Mixing) -> Frame:
    meetings, found, exact = result.meetings, result.expectation, exact_values(result)
    assert found is not None
    process = scenario.process
    facts: dict[str, Any] = {
        "lag": result.lag,
        "mixing_time": result.mixing_time.value if result.trusted else None,
        "mixing_steps": result.mixing_steps.value if result.trusted else None,
        "mixing_time_low": result.mixing_time.low,
        "mixing_time_high": result.mixing_time.high,
        "median_meeting_time": meetings.quantile(0.5).value,
        "estimate": found.estimate.value,
        "standard_error": found.standard_error,
        "exact_mean": exact and exact.mean,
        "target_mean": exact and exact.target_mean,
        "pairs": meetings.pairs,
        "censored": meetings.censored,
        "diverged": meetings.diverged,
        "divergent": result.divergent,
        "trusted": result.trusted,
    }
    labels = {
        "mixing_time": "mixing time, at most" if result.trusted else "mixing time",
        **({"mixing_steps": f"in {process.step_name}s"} if result.trusted and process.step else {}),
        "lag": "lag",
        "mean": f"mean of {found.observable}",
        "pairs": "pairs",
        "censored": "censored",
    }
    return Frame(
        charts=mixing_charts(result, exact),
        text=_text(scenario, result),
        facts={**facts, "mean": estimate_phrase(found).replace("-", "−")},
        labels=labels if result.progress == 1 else {"lag": "lag", "pairs": "pairs"},
        actions=_actions(scenario, result),
        table=result.table(),
        progress=result.progress,
    )


def _actions(scenario: Scenario, result: Mixing) -> tuple[Action, ...]:
    actions = []
    if result.progress < 1:
        return ()
    if result.meetings.diverged and (changes := remedy(scenario)):
        actions.append(Action("Take shorter steps", changes))
    elif not result.meetings.met.any():
        actions += ways_to_meet(scenario)
    if scenario.lag:
        actions.append(Action("Let a pilot choose the lag", {"lag": 0.0}))
    elif result.trusted:
        actions.append(Action("Watch with this lag", {"lag": result.scenario.lag}))
    return tuple(actions)


VIEWS.register(View("mixing", "Mixing", 200, has_lag, draw, Options))
