"""An interval is given only where it can be believed, and then nearly always."""

import math

import numpy as np
import pytest

from couplinglab import PythonPotential, mixing, mixing_gradually
from couplinglab.estimates.holds import Holds, held_for
from couplinglab.estimates.outposts import in_tails
from couplinglab.estimates.pilot import Allowance
from couplinglab.potentials.basins import basins
from tests.estimates.targets import HARD, SOUND, line, mala

# Less work than the default allows, so that what cannot be mended is given up sooner.
QUICK = Allowance(pilot=3e5)


def quick(scenario, observable=None):
    *_, result = mixing_gradually(scenario, observable, allowance=QUICK)
    return result


def outcomes(table, seeds):
    """For each run that gives an interval, whether it covers."""
    for scenario, observable, mean in table.values():
        for seed in seeds:
            result = quick(scenario.replace(seed=seed), observable)
            found = result.expectation
            assert found.is_unbiased == result.trusted == math.isfinite(result.mixing_time.value)
            assert math.isnan(found.estimate.low) != result.trusted
            if result.trusted:
                yield found.estimate.low <= mean <= found.estimate.high


def test_intervals_on_hard_targets_cover():
    covered = list(outcomes(HARD, range(4)))
    cheap = {name: HARD[name] for name in ("a short lag", "Student, 3 degrees", "steep tails")}
    covered += outcomes(cheap, range(4, 50))
    assert len(covered) > 100 and np.mean(covered) >= 0.9


def test_sound_targets_get_intervals_that_cover():
    covered = list(outcomes(SOUND, range(10)))
    assert len(covered) >= 0.9 * 10 * len(SOUND) and np.mean(covered) >= 0.9


@pytest.mark.parametrize(
    ("name", "kind", "words"),
    [
        ("far modes", "missed basin", "x = 12 holds roughly 50%"),
        ("unequal widths", "missed basin", "(12, 0, 0, …) holds roughly 50%"),
        ("a narrow mode off the axes", "missed basin", "(5, −7, 3)"),
        ("a spike in a slab", "unreached", "hardly go"),
        ("Cauchy", "unreached", "heavy tails"),
        ("centred schools", "sticks", "non-centred"),
        ("a wild observable", "rare values", "exp(4x)"),
    ],
)
def test_the_cause_is_named(name, kind, words):
    result = quick(*HARD[name][:2])
    assert any(doubt.kind == kind and words in str(doubt) for doubt in result.doubts), result
    assert np.isinf(result.band[1]).all() and math.isnan(result.expectation.standard_error)


def test_a_missed_basin_leaves_no_mixing_time_even_if_the_mean_is_right():
    three = "-log(exp(-x^2/2) + exp(-(x-14)^2/2) + exp(-(x+14)^2/2))"
    for observable in (None, "x"):
        assert not quick(line(three, step_size=0.5, x0=0), observable).trusted


def test_a_target_with_no_equilibrium_is_named():
    result = quick(line("log(1 + x^2)/3", step_size=2, pairs=128), "atan(x)")
    assert not result.trusted and "does not confine" in repr(result)
    valley = mixing(mala("(x y - 1)^2", step_size=0.3, pairs=128), "x")
    assert [doubt.kind for doubt in valley.doubts] == ["no equilibrium"]


def test_a_start_in_a_basin_of_no_weight():
    result = quick(line("x^2/2 - 600 exp(-1e4 (x - 30)^2)", step_size=0.3, pairs=128), "x")
    assert "x = 30 holds roughly 100%" in repr(result)


def test_only_an_adjusted_chain_feels_a_jump():
    scenario = line("x^2/2 + abs(x)/x", step_size=0.3)
    assert [doubt.kind for doubt in quick(scenario.replace(sampler="euler")).doubts] == ["jumps"]
    found = quick(scenario, "x").expectation
    exact = -math.tanh(1) * math.sqrt(2 / math.pi)
    assert abs(found.estimate.value - exact) < 3.5 * found.standard_error


def test_a_longer_lag_finds_a_light_basin():
    scenario, observable, mean = HARD["cold Müller–Brown"]
    result = mixing(scenario, observable)
    assert mean == pytest.approx(-0.544, abs=1e-3)
    assert result.trusted and "too short" in result.mended and result.lag > 50
    assert abs(result.expectation.estimate.value - mean) < 3.5 * result.expectation.standard_error


def test_a_lag_that_is_long_enough_is_kept():
    result = mixing(*SOUND["the well, a given lag"][:2])
    assert (result.lag, result.mended) == (10, "")


def test_stragglers_are_followed_until_they_meet():
    results = [mixing(mala(potential="banana", step_size=0.6, pairs=16384, seed=k)) for k in (1, 2)]
    assert all(result.trusted for result in results)
    assert max(r.meetings.followed.max() / r.scenario.duration for r in results) > 4


def test_only_the_last_of_gradual_results_is_trusted():
    *early, last = filter(None, mixing_gradually(mala(step_size=0.2, pairs=4096), "x", every=0))
    assert early and not any(result.trusted for result in early) and last.trusted
    assert all(result.progress < 1 for result in early) and last.progress == 1


def test_basins_of_code_are_weighed_by_mass():
    """The wide component is 3^6 times lower, and holds 70%."""

    def energy(x):
        a, b = np.log(0.3 * 3.0**6) - 4.5 * np.sum(x**2), np.log(0.7) - np.sum((x - 6) ** 2) / 2
        return -np.logaddexp(a, b)

    def gradient(x):
        a, b = np.log(0.3 * 3.0**6) - 4.5 * np.sum(x**2), np.log(0.7) - np.sum((x - 6) ** 2) / 2
        share = np.exp(a - np.logaddexp(a, b))
        return share * 9 * x + (1 - share) * (x - 6)

    wide, narrow = basins(PythonPotential(energy, gradient, 6), np.zeros((1, 6)))
    assert (wide.share, narrow.share) == pytest.approx((0.7, 0.3), abs=0.02)
    assert wide.centre == pytest.approx(6, abs=0.05) and wide.energy > narrow.energy + 5


@pytest.mark.parametrize("dimension", [5, 60])
def test_a_typed_mixture_shows_its_components(dimension):
    # The second is centred on (0, 2, …, 2), which is on no line that is searched.
    narrow = f"3^{dimension} exp(-4.5 norm(x - 2)^2 - 18 x1 + 18)"
    scenario = mala(f"-log(exp(-norm(x)^2/2) + {narrow})", dimension=dimension)
    found = basins(scenario.potential, np.zeros((1, dimension)))
    assert [basin.share for basin in found] == pytest.approx([0.5, 0.5], abs=0.05)


def test_outposts_weigh_the_tails():
    seen = np.random.default_rng(1).standard_cauchy((512, 1)).clip(-20, 20)
    tails = in_tails(line("log(1+x^2)").potential, seen, 512)
    for edge in (100, 1000):
        # In one dimension the rays and the parallels each hold all of it.
        mass = tails.weights[abs(tails.points[:, 0]) > edge].sum() / 2
        assert mass == pytest.approx(2 / math.pi / edge, rel=0.25)


def test_holds_are_counted_across_pieces():
    places, holds = np.array([[0.0, 1, 1, 1, 1, 1, 1, 2]]).T, Holds(1, 1)
    for piece in np.split(np.arange(8), [3]):
        holds.add(piece.astype(float), places[piece], places[piece, :, None])
    assert held_for(holds.table, 4) == (2 / 8, 0.0)
    assert held_for(holds.table, 1)[0] == 5 / 8
