"""Values from quadrature and eigenvalue solves, good to about four digits."""

import numpy as np
import pytest

from couplinglab import Scenario, certify, decay, simulate

LINE = Scenario(dimension=1, pairs=100_000)
# potential, barrier, dimension, R₀, R₁, Eberle's rate, the best rate
DIFFUSIONS = [
    ("double-well", 1, 1, 2.0, 3.0, 0.13827, 0.33366),
    ("double-well", 1, 2, 2.0, 3.1028, 0.12967, 0.31831),
    ("double-well", 2, 1, 2.0, 2.7071, 0.093535, 0.2113),
    ("double-well", 2, 2, 2.1214, 3.2193, 0.065572, 0.15154),
    ("double-well", 4, 1, 2.0, 2.5, 0.026382, 0.056589),
    ("double-well", 4, 2, 2.5, 3.5856, 0.009276, 0.020259),
    ("quartic", 1, 1, 2.0, 2.7767, 0.16062, 0.37434),
    ("quartic", 1, 2, 2.0, 3.1028, 0.12967, 0.31831),
    ("quartic", 2, 1, 2.0, 2.5816, 0.10312, 0.22727),
    ("quartic", 2, 2, 2.1214, 3.2193, 0.065572, 0.15154),
    ("quartic", 4, 1, 2.0, 2.431, 0.028289, 0.059559),
    ("quartic", 4, 2, 2.5, 3.5856, 0.009276, 0.020259),
]


@pytest.mark.parametrize(("name", "barrier", "d", "r0", "r1", "eberle", "best"), DIFFUSIONS)
def test_rates_of_the_diffusion(name, barrier, d, r0, r1, eberle, best):
    scenario = Scenario(
        sampler="langevin", dimension=d, potential={"name": name, "barrier": barrier}
    )
    optimal, explicit = certify(scenario), certify(scenario.replace(f="eberle"))
    found = (optimal.R0, optimal.R1, explicit.rate, optimal.rate)
    assert found == pytest.approx((r0, r1, eberle, best), rel=2e-4)
    assert optimal.status == explicit.status == "certified"
    # The rates hold by construction; here they are checked against the functions that were built.
    assert optimal.local_rates.min() == pytest.approx(best, rel=2e-3)
    assert explicit.local_rates.min() == pytest.approx(eberle, rel=2e-3)


@pytest.mark.parametrize(("f", "rate"), [("eberle", 0.25), ("optimal", 0.5)])
def test_rates_on_a_gaussian(f, rate):
    scenario = LINE.replace(sampler="langevin", potential="gaussian", stiffness=1, f=f)
    assert certify(scenario).rate == pytest.approx(rate, rel=2e-4)


def assert_decayed(scenario, unmet, distance):
    run = simulate(scenario)
    assert abs(run.unmet[-1] - unmet) < 4 * np.sqrt(unmet * (1 - unmet) / run.pairs)
    spread = np.sqrt(run.mean_of(run.nodes**2)[-1] - distance**2)
    assert abs(run.mean_distance[-1] - distance) < 4 * spread / np.sqrt(run.pairs)


@pytest.mark.parametrize(
    ("h", "steps", "unmet", "distance"),
    [
        (0.01, 100, 0.84279, 1.6042),
        (0.01, 500, 0.35919, 0.68363),
        (0.01, 1000, 0.12369, 0.2354),
        (0.1, 50, 0.29247, 0.54394),
    ],
)
def test_euler_from_the_two_wells(h, steps, unmet, distance):
    assert_decayed(LINE.replace(step_size=h, duration=h * steps), unmet, distance)


@pytest.mark.parametrize(("d", "pairs"), [(1, 100_000), (2, 100_000), (7, 50_000), (1000, 4000)])
def test_euler_on_a_gaussian_is_the_same_in_every_dimension(d, pairs):
    potential, start = {"name": "gaussian", "stiffness": 1}, 1 / np.sqrt(d)
    scenario = Scenario(dimension=d, pairs=pairs, potential=potential, x0=start, y0=-start)
    assert_decayed(scenario.replace(step_size=0.1, duration=2), 0.29544, 0.71697)


@pytest.mark.parametrize(
    ("sampler", "h", "moment"),
    [("mala", 0.1, 0.92105), ("euler", 0.01, 0.91883), ("euler", 0.1, 0.89491)],
)
def test_second_moments(sampler, h, moment):
    final = simulate(LINE.replace(sampler=sampler, step_size=h, duration=6, pairs=400_000)).final
    # The square of a point has a standard deviation under 0.6.
    for chain in "xy":
        second = final[f"{chain}_var"] + final[f"{chain}_mean"] ** 2
        assert abs(second[0] - moment) < 4 * 0.6 / np.sqrt(400_000)


@pytest.mark.parametrize(
    ("h", "acceptance"), [(0.01, 0.99619), (0.1, 0.89118), (0.3, 0.60865), (0.5, 0.43528)]
)
def test_mala_acceptance_at_equilibrium(h, acceptance):
    # Runs that share a seed share their beginning, so the difference leaves out the transient.
    base = LINE.replace(sampler="mala", step_size=h, coupling="independent", pairs=20_000)
    early, late = (simulate(base.replace(duration=h * steps)).tallies for steps in (400, 600))
    share = (late["accepted"] - early["accepted"]) / (late["proposed"] - early["proposed"])
    # As if only one step in twenty were independent.
    assert abs(share - acceptance) < 4 * np.sqrt(acceptance * (1 - acceptance) / (40_000 * 10))


def test_mala_after_ten_steps():
    final = simulate(LINE.replace(sampler="mala", step_size=0.1, duration=1)).final
    assert abs(final["y_mean"][0] - 0.83688) < 4 * np.sqrt(0.22603 / LINE.pairs)
    # A squared deviation has a standard deviation under 0.7.
    assert abs(final["y_var"][0] - 0.22603) < 4 * 0.7 / np.sqrt(LINE.pairs)


@pytest.mark.parametrize("sampler", ["euler", "langevin"])
def test_the_best_bound_is_sharp_on_the_line(sampler):
    result = decay(simulate(LINE.replace(sampler=sampler, pairs=30_000)))
    assert result.bound[0] == result.mean_rho[0]
    assert (abs(result.mean_rho - result.bound)[1:] < 4 * result.standard_error[1:]).all()
