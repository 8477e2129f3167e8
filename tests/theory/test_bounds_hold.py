"""No bound is crossed, over seeded random scenarios."""

import numpy as np
import pytest

from couplinglab import Scenario, certify, decay, simulate
from couplinglab.analysis.truth import truth
from couplinglab.samplers.stepped import steepness
from couplinglab.theory.handles import starting_handles

# The histogram of distances rounds f by less than this share.
ROUNDING = 2e-3
# The diffusion's bound is held against a chain, which departs from it by an error of order h.
DISCRETISATION = 0.005


def random_potential(random):
    barrier, width = random.uniform(0.3, 3), random.uniform(0.6, 1.5)
    stiffness = random.uniform(1, 8)
    wells = {"barrier": barrier, "half_width": width}
    return random.choice(
        [
            {"name": "double-well", "stiffness": stiffness, **wells},
            {"name": "product-well", **wells},
            {"name": "flat-well", "stiffness": stiffness, "half_width": width},
            {"name": "gaussian", "stiffness": stiffness, "correlation": random.uniform(-0.7, 0.7)},
            {"name": "mixture", "half_width": width, "weight": random.uniform(0.2, 0.8)},
        ]
    )


def random_scenario(seed, samplers, dimensions):
    random = np.random.default_rng(seed)
    sampler, d = str(random.choice(samplers)), int(random.choice(dimensions))
    x0 = random.normal(size=d) * random.choice([0.5, 1.5])
    # Mirror images come closest to the bound.
    y0 = -x0 if random.random() < 0.5 else x0 + random.normal(size=d) * random.choice([0.1, 2])
    scenario = Scenario(
        sampler=sampler,
        dimension=d,
        potential=random_potential(random),
        x0=list(x0),
        y0=list(y0),
        start_spread=random.choice([0, 0, 0.3]),
        duration=4,
        pairs=2048,
        seed=seed,
        metric={"jump": random.choice([0, 0, 0.02, 0.5])},
    )
    longest = 3.5 if sampler == "euler" else 1.5
    scenario = scenario.replace(
        step_size=longest / steepness(scenario.process) * 40 ** -random.random()
    )
    if d > 1 and sampler == "euler" and random.random() < 0.3:
        scenario = scenario.replace(rotation=random.uniform(-1, 1))
    shape = random.choice(["optimal", "nudged", "nudged", "wild", "eberle", "cubic", "linear"])
    if shape == "nudged":
        handles = np.array(starting_handles(certify(scenario)))
        handles[:, 1] *= random.uniform(0.85, 1.5, len(handles))
    elif shape == "wild":
        handles = np.column_stack(
            [np.cumsum(random.uniform(0.05, 1.5, 5)), random.exponential(2, 5)]
        )
    else:
        return scenario.replace(f=str(shape))
    return scenario.replace(handles=handles.tolist())


def bound_of(result):
    return result.fallback_bound if result.bound is None else result.bound


def crossed(result, bound):
    slack = DISCRETISATION if result.recording.scenario.sampler == "langevin" else ROUNDING
    return (result.mean_rho - 4.5 * result.standard_error > (1 + slack) * bound).any()


def test_no_certified_bound_is_crossed():
    own = with_prefactor = 0
    for seed in range(90):
        scenario = random_scenario(seed, ["euler"] * 3 + ["langevin"], [1, 2, 3, 8])
        result = decay(simulate(scenario, threads=1))
        if bound_of(result) is not None:
            assert result.certificate.inequality.status == "certified"
            assert not crossed(result, bound_of(result)), scenario
            own += result.bound is not None
            with_prefactor += result.bound is None
    assert own >= 30
    assert with_prefactor >= 15


def test_a_rate_a_tenth_too_high_would_be_caught():
    result = decay(simulate(Scenario(dimension=1, step_size=0.05, duration=10), threads=1))
    assert not crossed(result, result.bound)
    assert crossed(result, result.bound * np.exp(-0.1 * result.certificate.rate * result.time))


@pytest.mark.parametrize("sampler", ["euler", "mala", "langevin"])
def test_the_truth_lies_beneath_the_coupling_and_the_bound(sampler):
    bounded = 0
    for seed in range(100, 112):
        scenario = random_scenario(seed, [sampler], [1]).replace(start_spread=0)
        result = decay(simulate(scenario, threads=1))
        found = truth(result)
        # The band's upper edge is two standard errors out, and is never 0.
        mean, high = result.mean_rho[found.rows], result.band[1][found.rows]
        assert (found.kantorovich <= (1 + ROUNDING) * (mean + 2.5 * (high - mean))).all(), scenario
        unmet, high = result.recording.unmet[found.rows], result.unmet_band[1][found.rows]
        assert (found.total_variation <= unmet + 2.5 * (high - unmet) + ROUNDING).all(), scenario
        if (bound := bound_of(result)) is not None:
            bounded += 1
            slack = DISCRETISATION if sampler == "langevin" else ROUNDING
            assert not crossed(result, bound), scenario
            assert (found.kantorovich <= (1 + slack) * bound[found.rows]).all(), scenario
    assert bounded >= 9
