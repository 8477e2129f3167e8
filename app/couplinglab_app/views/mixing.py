"""How far the sampler is from equilibrium, bounded by pairs in which X runs ahead."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from couplinglab import Scenario
from couplinglab.engine.limits import Budget
from couplinglab.estimates.lagged import has_lag, lagged, read_observable
from couplinglab.estimates.mixing import Mixing, mixing_gradually
from couplinglab.estimates.quadrature import exact_values
from couplinglab.potentials.typed import read_formula
from couplinglab.settings import Key, Settings
from couplinglab_app.charts.mixing import mixing_charts
from couplinglab_app.mixing_wording import caveat, estimate_phrase, interval_phrase
from couplinglab_app.views.base import VIEWS, Action, Frame, View
from couplinglab_app.wording import remarks

_PILOT_LIMIT = 2e5
_BUDGET = Budget("a view's limit", per_pair=1e6, total=7e7)


class Options(Settings):
    observable: Any = Key("x1", read_formula, label="Mean of", doc="A formula in the coordinates.")


def draw(scenario: Scenario, options: Options) -> Iterator[Frame | None]:
    read_observable(options.observable, scenario.dimension)
    planned = lagged(scenario, _PILOT_LIMIT, _BUDGET.per_pair / 2)
    with closing(mixing_gradually(_BUDGET.fitted(planned), options.observable)) as results:
        for result in results:
            yield _frame(scenario, result) if result else None


def _frame(scenario: Scenario, result: Mixing) -> Frame:
    meetings, found, exact = result.meetings, result.expectation, exact_values(result)
    assert found is not None
    chosen = "" if scenario.lag else " (a pilot run's choice)"
    sentences = [
        f"Both chains start from $x_0$, and X runs $L = {result.lag:g}$ ahead{chosen}. Their"
        r" meeting times bound the distance to equilibrium by $E\lceil(\tau-t)/L\rceil_+$.",
        caveat(result)
        or f"That falls below 1/4 after a time of {interval_phrase(result.mixing_time)}. The gaps"
        " between X and Y remove the start's bias from an average.",
        *(remarks(scenario) if meetings.censored else ()),
    ]
    if scenario.sampler == "euler":
        sentences.append("Equilibrium here is Euler's own, which is not quite the target.")
    facts: dict[str, Any] = {
        "lag": result.lag,
        "mixing_time": result.mixing_time.value,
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
        "trapped": meetings.is_trapped,
    }
    labels = {
        "mixing_time": "mixing time, at most" if meetings.is_complete else "mixing time",
        "lag": "lag",
        "mean": f"mean of {found.observable}",
        "pairs": "pairs",
        "censored": "censored",
    }
    return Frame(
        charts=mixing_charts(result, exact),
        text=" ".join(sentences),
        facts={**facts, "mean": estimate_phrase(found).replace("-", "−")},
        labels=labels,
        actions=_actions(scenario, result),
        table=result.table(),
        progress=result.progress,
    )


def _actions(scenario: Scenario, result: Mixing) -> tuple[Action, ...]:
    process, actions = scenario.process, []
    if result.meetings.diverged and (remedy := process.remedy(scenario)):
        actions.append(Action("Take shorter steps", remedy))
    elif not result.meetings.met.any() and scenario.coupling != process.couplings[0]:
        actions.append(Action("Use a coupling that meets", {"coupling": process.couplings[0]}))
    if scenario.lag:
        actions.append(Action("Let a pilot choose the lag", {"lag": 0.0}))
    else:
        actions.append(Action("Watch with this lag", {"lag": result.scenario.lag}))
    return tuple(actions)


VIEWS.register(View("mixing", "Mixing", 200, has_lag, draw, Options))
