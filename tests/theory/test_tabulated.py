"""The rates of MALA and of the metric with a Lyapunov term."""

import numpy as np
import pytest

from couplinglab import Scenario, certify, decay, simulate
from couplinglab.theory.concave import Concave
from couplinglab.theory.handles import optimised_handles
from couplinglab.theory.mala import rates_by_jump, split_of_change
from couplinglab.theory.tabulated import tabulated_inequality
from couplinglab.theory.weighted import EXAMPLE, drift_condition

HEAVY_TAILS = Scenario().replace(EXAMPLE)


def mala(**keys):
    return Scenario(**{"sampler": "mala", "dimension": 1} | keys)


@pytest.mark.parametrize("h", [0.001, 0.01, 0.1])
def test_a_table_of_eulers_steps_gives_eulers_rate(h):
    scenario = Scenario(dimension=1, step_size=h)
    assert 0.99 < tabulated_inequality(scenario).best.rate / certify(scenario).rate < 1


@pytest.mark.parametrize(
    "keys",
    [
        {"step_size": 0.2, "jump": 0.3},
        {"step_size": 0.2, "coupling": "synchronous"},
        {"step_size": 0.1, "lyapunov": 0.2},
        {"step_size": 0.1, "sampler": "euler", "lyapunov": 0.2, "lyapunov_function": "2"},
    ],
)
def test_the_table_agrees_with_a_simulated_step(keys):
    scenario = mala().replace(keys | {"handles": [[0, 1], [3, 2]], "pairs": 100_000})
    found, h = certify(scenario), scenario.step_size
    pairs, rates = found.inequality.table.pairs, found.inequality.pair_rates(found.f)
    for distance in (0.4, 1.0, 2.5):
        place = np.searchsorted(pairs.radii, distance), pairs.x.shape[1] // 3
        moved = scenario.replace(x0=pairs.x[place], y0=pairs.y[place], duration=h)
        step = decay(simulate(moved, threads=1))
        error = 4.5 * step.standard_error[1] / step.mean_rho[0] + 0.001
        assert 1 - h * rates[place] == pytest.approx(step.mean_rho[1] / step.mean_rho[0], abs=error)


@pytest.mark.parametrize(("h", "without", "with_jump"), [(0.01, 0.17, 0.19), (0.2, -0.73, 0.07)])
def test_the_jump_improves_and_rescues_eulers_f(h, without, with_jump):
    proof = tabulated_inequality(mala(step_size=h), (-3, 3))
    f = certify(Scenario(dimension=1, step_size=h)).f
    assert proof.rate(f) == pytest.approx(without, rel=0.02 + h)
    assert rates_by_jump(proof, f, np.geomspace(1e-3, 1, 30)).max() > 0.6 * with_jump
    assert with_jump < proof.best_with_jump.rate < with_jump + 0.025


def test_statuses():
    line = decay(simulate(mala(pairs=128, duration=1)))
    assert line.certificate.status == "regional"
    assert line.certificate.inequality.region == "[-2.5, 2.5]"
    assert line.bound is not None
    for keys in ({}, {"sampler": "euler", "metric": {"lyapunov": 0.1}}):
        plane = certify(mala(dimension=2, **keys))
        assert (plane.status, plane.rate, plane.best_rate, plane.fallback) == ("none", *[None] * 3)
    assert certify(mala(coupling="reflection")).rate is None
    assert "from h = " in certify(mala(step_size=1e-7)).reason


def test_the_box_holds_the_starts():
    far = certify(mala(x0=40))
    assert far.inequality.region == "[-3, 40]"
    assert far.rate == pytest.approx(certify(mala()).rate, rel=0.02)


def test_handles_reach_most_of_the_best_rate():
    proof = certify(mala()).inequality
    assert proof.rate(Concave.from_handles(optimised_handles(proof))) > 0.9 * proof.best.rate


def test_the_perturbation_vanishes_with_the_step():
    sizes = []
    for h in (0.001, 0.016):
        found = certify(mala(step_size=h, metric={"jump": 0.1, "handles": [[0, 1], [3, 2]]}))
        split = split_of_change(found.inequality, found.f)
        local_rates = found.inequality.local_rates(found.f, split.radii)
        assert split.euler + split.perturbation + split.jump == pytest.approx(-local_rates)
        assert split.jump[0] == pytest.approx(-1 / h, rel=0.1)
        sizes.append(abs(split.perturbation[(split.radii > 1) & (split.radii < 2)]).max())
    assert sizes[0] < sizes[1] / 4


def test_heavy_tails_contract_with_the_term_and_not_without():
    found = certify(HEAVY_TAILS)
    assert (found.status, round(found.rate, 3)) == ("regional", 0.079)
    assert "falls" not in found.reason
    assert certify(HEAVY_TAILS.replace(lyapunov=0, f="optimal")).status == "none"
    result = decay(simulate(HEAVY_TAILS.replace(pairs=1024)))
    assert (result.band[0] <= result.bound * 1.000001).all()


def test_a_quadratic_weight_is_not_enough_for_heavy_tails():
    quadratic = HEAVY_TAILS.replace(lyapunov_function="|x|^2")
    assert "It falls as the box grows" in certify(quadratic).reason
    assert drift_condition(quadratic, -1000, 1000).fades
    assert not drift_condition(HEAVY_TAILS, -100, 100).fades


def test_drift_condition_on_a_gaussian():
    drift = drift_condition(Scenario(dimension=1, potential="gaussian", step_size=0.1), -9, 9)
    assert drift.change == pytest.approx(1 - 3.6 * drift.x**2, abs=1e-6)
    assert (drift.source, drift.rate) == pytest.approx((1, 3.6), rel=0.01)


def test_a_negative_weight_has_no_rate():
    assert "negative" in certify(HEAVY_TAILS.replace(lyapunov_function="x")).reason
