"""What a rate of contraction says about ergodic averages and about Euler's bias, in d = 1.

The bounds are those of Joulin and Ollivier (2010) and of Eberle's talk (Bonn, 2016).
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.errors import InputError
from couplinglab.estimates.bands import mean_band, share_band
from couplinglab.registry import choose
from couplinglab.theory.certificate import Certificate, certify
from couplinglab.theory.concave import Concave
from couplinglab.theory.exact import ExactChain, exact_chain, on_the_line, total_variation
from couplinglab.theory.inequality import Rated, Status
from couplinglab.theory.metropolis import Sites, acceptance
from couplinglab.theory.transport import kantorovich, rho_between

if TYPE_CHECKING:
    from couplinglab.scenario import Scenario

# Each is odd, increasing and concave for x > 0, so it changes by at most 2g(r/2) over a distance r.
OBSERVABLES: dict[str, Callable[[Floats], Floats]] = {"tanh(x)": np.tanh, "x": np.positive}

_RELAXATIONS, _MOST_DOUBLINGS, _WORK, _CHUNK = 40, 15, 8e6, 256
_MOST_LEAK = 1e-8


@dataclass(frozen=True, eq=False)
class Averages:
    """The mean of g over the Euler chain's steps 1 to n from x0, at T = n·h in `time`.

    `bias` and `clt_variance`, the limit of T times the variance, are exact. `variance` and `tail`
    are simulated, and have the rows (estimate, low, high). Bounds are NaN without a rate.
    """

    status: Status
    rate: float
    # g's Lipschitz constant for ρ.
    norm: float
    time: Floats
    bias: Floats
    bias_bound: Floats
    variance: Floats
    variance_bound: Floats
    clt_variance: float
    # At the last time: each run's average less its exact mean, and the chance of each deviation.
    errors: Floats
    deviations: Floats
    tail: Floats
    tail_bound: Floats


@dataclass(frozen=True, eq=False)
class EulerBias:
    """Between Euler's equilibrium and the target, for each step size at which there is one.

    Each step size has its own f. `bound` is NaN where there is no rate.
    """

    status: Status
    steps: Floats
    kantorovich: Floats
    bound: Floats
    total_variation: Floats


def euler_on_the_line(scenario: Scenario) -> Scenario:
    """What the bounds are about: Euler's chain in d = 1 from a fixed start, with ρ = f(r)."""
    h = scenario.process.step or scenario.step_size
    plain = {"metric.jump": 0, "metric.lyapunov": 0, "metric.lyapunov_function": "|x|^2"}
    line = on_the_line(scenario.replace(plain))
    return line.replace(sampler="euler", coupling="reflection-maximal", step_size=h, start_spread=0)


def ergodic_averages(scenario: Scenario, observable: str = "tanh(x)") -> Averages:
    """Run for some tens of relaxation times, as far as a fraction of a second allows."""
    g = OBSERVABLES[choose("observable", observable, dict.fromkeys(OBSERVABLES, ()))]
    scenario = euler_on_the_line(scenario)
    chain, certificate, h = exact_chain(scenario), _contracting(scenario), scenario.step_size
    if chain.leak > _MOST_LEAK:
        raise InputError(f"step_size = {h:g} blows Euler's chain up, so it has no equilibrium.")
    (f, rate), norm = _suited_to(g, certificate)
    span = _RELAXATIONS / rate if rate > 0 else scenario.duration
    counts = 2 ** np.arange(np.clip(round(math.log2(span / h)), 5, _MOST_DOUBLINGS) + 1)
    time, centred = counts * h, g(chain.nodes) - chain.equilibrium @ g(chain.nodes)
    bias = _exact_means(chain, centred, len(counts))
    means = bias + chain.equilibrium @ g(chain.nodes)
    errors = _simulated_averages(scenario, g, counts) - means[:, None]
    squares, runs = errors**2, errors.shape[1]
    variance = squares.mean(axis=1)
    band = mean_band(variance, squares.var(axis=1) / runs, squares.max(axis=1) / runs)
    variance_bound = (norm / rate) ** 2 / time
    deviations = np.sqrt(
        np.geomspace(variance[-1] / 16, 20 * np.fmax(variance, variance_bound)[-1], 60)
    )
    tail = (abs(errors[-1]) > deviations[:, None]).mean(axis=1)
    distance = chain.equilibrium @ f(abs(chain.nodes - scenario.starts[0, 0]))
    return Averages(
        status=certificate.status,
        rate=rate,
        norm=norm,
        time=time,
        bias=abs(bias),
        bias_bound=norm * distance / (rate * time),
        variance=np.array([variance, *band]),
        variance_bound=variance_bound,
        clt_variance=_clt_variance(chain, centred),
        errors=errors[-1],
        deviations=deviations,
        tail=np.array([tail, *share_band(tail, runs)]),
        tail_bound=np.minimum(2 * np.exp(-(deviations**2) / 2 / variance_bound[-1]), 1),
    )


def euler_bias(scenario: Scenario, steps: Sequence[float] | Floats) -> EulerBias:
    """W_ρ(π_h, π), and its bound E_π[f(|X′ − x|); MALA rejects]/(c·h)."""
    line, rows = euler_on_the_line(scenario), []
    status: Status = "none"
    for h in steps:
        try:
            chain = exact_chain(line.replace(step_size=h))
        except InputError:
            continue
        if chain.leak > _MOST_LEAK:
            continue
        certificate = _contracting(line.replace(step_size=h))
        rho = rho_between(chain.nodes, certificate.f, line.metric)
        old, new = (
            Sites.at(line.potential, x) for x in (chain.nodes[:, None, None], chain.nodes[:, None])
        )
        refused = chain.target @ (chain.transitions * (1 - acceptance(old, new, h)) * rho).sum(1)
        rate = certificate.rate if certificate.is_bound and certificate.rate else math.nan
        status = certificate.status if certificate.is_bound else status
        laws = chain.equilibrium, chain.target
        rows.append([h, kantorovich(*laws, rho), refused / (rate * h), total_variation(*laws)])
    return EulerBias(status, *np.reshape(np.array(rows, float), (-1, 4)).T)


def _contracting(scenario: Scenario) -> Certificate:
    """The scenario's certificate, or the best f's if its own f proves nothing."""
    own = certify(scenario)
    return own if own.is_bound else certify(scenario.replace(f="optimal", handles=()))


def _suited_to(g: Callable[[Floats], Floats], certificate: Certificate) -> tuple[Rated, float]:
    """A contracting f and g's norm for it. The best f is the one with the least norm/rate."""
    proof = certificate.inequality
    if proof is None or certificate.rate is None or not certificate.is_bound:
        return Rated(certificate.f, math.nan), math.nan

    def norm(f: Concave) -> float:
        return max(float((2 * g(proof.radii / 2) / f(proof.radii)).max()), 1.0)

    options = [Rated(certificate.f, certificate.rate)]
    options += proof.sloped if certificate.scenario.metric.f == "optimal" else []
    best = min(options, key=lambda option: norm(option.f) / option.rate)
    return best, norm(best.f)


def _exact_means(chain: ExactChain, values: Floats, count: int) -> Floats:
    """The mean of the average of `values` over 1, 2, 4, … steps from X's start."""
    sums, means = chain.transitions @ values, np.empty(count)
    for k, power in zip(range(count), chain.powers(), strict=False):
        means[k] = chain.starts[0] @ sums / 2**k
        sums = sums + power @ sums
    return means


def _clt_variance(chain: ExactChain, centred: Floats) -> float:
    """From the solution of Poisson's equation u − pu = g."""
    try:
        u = np.linalg.solve(np.eye(len(centred)) - chain.transitions + chain.equilibrium, centred)
    except np.linalg.LinAlgError:
        return math.nan
    variance = float(chain.step * chain.equilibrium @ (centred * (2 * u - centred)))
    # Across a very high barrier the equation is singular but for rounding.
    return variance if 0 < variance < 1e10 * chain.step * abs(centred).max() ** 2 else math.nan


def _simulated_averages(
    scenario: Scenario, g: Callable[[Floats], Floats], counts: Floats
) -> Floats:
    """The averages of independent runs, as (count of steps, run). Each pair gives two runs."""
    pairs = int(np.clip(_WORK / counts[-1], 256, 2048))
    run = scenario.replace(coupling="independent", y0=scenario.x0, pairs=pairs)
    ensemble, total, averages = run.process.start(range(pairs)), np.zeros(2 * pairs), []
    for done, count in zip([0, *counts], counts, strict=False):
        for first in range(done, count, _CHUNK):
            steps = np.arange(first, min(first + _CHUNK, count)) + 1
            positions = ensemble.advance(steps * run.step_size, 1).positions
            total += g(positions).sum(axis=0).ravel()
        averages.append(total / count)
    return np.array(averages)
