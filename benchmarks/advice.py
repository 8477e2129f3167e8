"""What the advised value costs, over the least on a dense sweep that shares no run with it.

Steps are scored by `mixing` with other seeds. Refresh rates are scored by the spread between the
averages of long independent chains, which needs no autocorrelations.
"""

import math
from collections.abc import Iterator

import numpy as np

from benchmarks.rows import Row
from couplinglab import Scenario, mixing_gradually, tune
from couplinglab.estimates.pilot import Allowance

_STEPS = {
    "logistic": {"formula": "x + 2 log(1 + exp(-x)) + y^2/8", "x0": [6, 6]},
    "quartic bowl": {"formula": "|x|^4/4", "dimension": 8, "x0": 1},
    "springs": {"formula": "x1^2 + (x1-x2)^2 + (x2-x3)^2 + (x3-x4)^2", "dimension": 4, "x0": 3},
    "log-gamma": {"formula": "exp(x) - 3x + cosh(y)", "x0": [-2, 2]},
    "narrow and far": {"formula": "1e6 ((x - 0.5)^2 + 4 y^2)", "x0": [0.49, 0.01]},
    "wide Laplace": {"formula": "sqrt(1 + |x|^2)/40", "dimension": 5, "x0": 200},
    "lopsided wells": {"formula": "(x^2 - 2)^2/2 + x/3 + (y - x)^2", "x0": [1.4, 1.4]},
    "Euler, Gaussian": {"formula": "3 x^2 + x y + y^2/2", "x0": 4, "sampler": "euler"},
}
_REFRESH_RATES = {
    "BPS, banana": {"sampler": "bps", "potential": "banana"},
    "BPS, Gaussian, d = 10": {"sampler": "bps", "formula": "|x|^2/18", "dimension": 10},
    "Zig-Zag, quartic bowl": {"sampler": "zig-zag", "formula": "x^4 + y^4 + x y"},
    "BPS, unit speed": {"sampler": "bps", "formula": "x^2 + y^2/8", "velocity": "sphere"},
}
_FACTORS = 2 ** (np.arange(-12, 13) / 3)


def _mixing_cost(scenario: Scenario) -> float:
    """The bound from the pairs alone, so that a strict check does not hide a cheaper step."""
    run = scenario.replace(seed=77, pairs=2048)
    if run.sampler == "euler":
        # The stiffest coordinate's excess temperature, from the exact covariance.
        hessian = np.array([[6.0, 1.0], [1.0, 1.0]])
        excess = np.diag(np.linalg.inv(np.eye(2) - run.step_size * hessian / 4)) - 1
        if not 0 < excess.min() <= excess.max() <= 0.05:
            return math.inf
    *_, result = mixing_gradually(run, allowance=Allowance(pilot=1e5, mending=1e8))
    is_misled = any(doubt.kind in ("frozen", "missed basin") for doubt in result.doubts)
    return math.inf if is_misled else result.meetings.mixing_time.value / run.step_size


def _sample_cost(scenario: Scenario, span: float) -> float:
    run = scenario.replace(seed=77, coupling="independent")
    chains = run.process.start(range(256))
    chains.advance(np.array([span / 4]))
    before = chains.outcome().tallies["gradients"]
    x = chains.advance(span / 4 + np.linspace(0, span, 401)[1:], run.dimension).positions
    x = x.reshape(400, -1, run.dimension)
    gradients = (chains.outcome().tallies["gradients"] - before) / x.shape[1]
    values = np.concatenate(
        [x, (x - x.mean(axis=(0, 1))) ** 2, run.potential.evaluate(x)[0][..., None]], axis=2
    )
    return gradients * float((values.mean(axis=0).var(axis=0) / values.var(axis=(0, 1))).max())


def rows() -> Iterator[Row]:
    ratios = {}
    for name, keys in (_STEPS | _REFRESH_RATES).items():
        scenario = Scenario.from_keys({"sampler": "mala", "y0": 0} | keys)
        key = "step_size" if name in _STEPS else "refresh_rate"
        best = tune(scenario, key, rates=False).recommendation.best
        if name in _STEPS:
            costs = [_mixing_cost(scenario.replace(step_size=best.value * f)) for f in _FACTORS]
        else:
            span, rates = 2 * best.planned.duration, best.value * _FACTORS[::2]
            costs = [_sample_cost(scenario.replace(refresh_rate=rate), span) for rate in rates]
        ratios[name] = costs[len(costs) // 2] / min(costs)
    detail = ", ".join(f"{name} {ratio:.2f}" for name, ratio in ratios.items())
    what = f"Cost of the advice over the least of a dense sweep: worst of {len(ratios)} targets"
    yield Row(what, max(ratios.values()), "×", at_most=1.5, detail=detail)
