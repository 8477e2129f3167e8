"""Eberle's, the best and the measured rate, as a well grows higher or wider."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from couplinglab.analysis.decay import Fit
from couplinglab.analysis.race import measure, shortened
from couplinglab.engine.limits import Budget
from couplinglab.samplers.stepped import steepness
from couplinglab.scenario import Scenario
from couplinglab.theory.certificate import diffusion_of
from couplinglab.theory.inequality import Status

WELL_BUDGET = Budget("the limit for one well", per_pair=6e4, total=1.2e7)


@dataclass(frozen=True)
class WellRates:
    """The diffusion's rates at one value of a potential's key, or None where there is none."""

    value: float
    eberle: float | None
    best: float | None
    status: Status


def _varied(scenario: Scenario, key: str, value: float) -> Scenario:
    potential = scenario.replace({f"potential.{key}": value}).potential
    width = getattr(potential, "half_width", getattr(potential, "radius", 1.0))
    return Scenario(
        potential=potential,
        dimension=scenario.dimension,
        seed=scenario.seed,
        x0=[-width],
        y0=[width],
    )


def proved_rates(scenario: Scenario, key: str, values: Iterable[float]) -> Iterator[WellRates]:
    """The diffusion's rates as the potential's `key` runs through `values`."""
    for value in values:
        diffusion = diffusion_of(_varied(scenario, key, value))
        eberle, best = (f.rate if f else None for f in (diffusion.eberle, diffusion.best))
        yield WellRates(value, eberle, best, diffusion.status if best else "none")


def measured_rate(
    scenario: Scenario, key: str, value: float, budget: Budget = WELL_BUDGET
) -> Fit | None:
    """The fitted decay of E f(R), with the best f, for mirrored chains from the two wells.

    The diffusion is followed by Euler steps of 0.3/Λ, which speeds the decay by a few per cent.
    None if too few pairs meet, within the budget, to tell the rate from 0.
    """
    run = _varied(scenario, key, value)
    line = run.replace(dimension=run.potential.least_dimension)
    best, pace = diffusion_of(run).best, diffusion_of(line).best
    if best is None or pace is None:
        return None
    step = min(max(0.3 / steepness(run.process), 1e-8), 0.03 / pace.rate, 1e4)
    duration = min(max(2.5 / pace.rate, 1e-6), 1e7)
    fit = measure(shortened(run.replace(step_size=step, duration=duration), budget), best.f).fit
    return fit if fit and fit.rate > 2 * fit.error else None
