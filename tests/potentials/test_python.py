import pickle
import runpy
from pathlib import Path

import numba
import numpy as np
import pytest

from couplinglab import InputError, PythonPotential, Scenario, certify, decay, simulate


def gaussian(precisions, **options):
    precisions = np.array(precisions, float)
    functions = lambda x: np.sum(precisions * x * x) / 2, lambda x: precisions * x
    return PythonPotential(*functions, len(precisions), **options)


@pytest.fixture(scope="module")
def wide():
    return Scenario(potential=gaussian([4] * 30), dimension=30, pairs=128, duration=1)


def test_it_runs_as_the_built_in_potential_does(wide):
    ours, built_in = simulate(wide), simulate(wide.replace(potential="gaussian"))
    assert np.array_equal(ours.meeting_times, built_in.meeting_times)
    assert ours.final["x_var"] == pytest.approx(built_in.final["x_var"])


def test_no_rate_is_claimed_in_many_dimensions_without_bounds(wide):
    result = decay(simulate(wide))
    assert result.bound is None and result.certificate.status == "none"
    assert "hessian_bounds" in result.certificate.reason


def test_declared_bounds_give_the_rate_and_are_checked(wide):
    potential = gaussian(np.linspace(1, 4, 30), hessian_bounds=(1, 4))
    assert certify(wide.replace(potential=potential)).rate == pytest.approx(0.5, rel=1e-3)
    with pytest.raises(InputError, match=r"eigenvalues run from 1 to 4"):
        gaussian([1, 4], hessian_bounds=(2, 4))


def test_equality_follows_the_code_and_its_data(wide):
    assert wide.potential == gaussian([4] * 30) != gaussian([4] * 29 + [4.001])
    copy = pickle.loads(pickle.dumps(wide))
    assert copy == wide and copy.potential.evaluate(np.ones(30))[0] == 60


def test_it_has_no_file_and_one_dimension(wide):
    with pytest.raises(InputError, match="cannot be saved"):
        wide.to_link()
    with pytest.raises(InputError, match="takes 30 coordinates"):
        simulate(wide.replace(dimension=31))


def test_an_exception_loses_the_pair():
    @numba.njit
    def slope(x):
        if abs(x[0]) > 1:
            raise ValueError("out of range")
        return x

    potential = PythonPotential(lambda x: x[0] ** 2 / 2, lambda x: slope(x), 1)
    recording = simulate(Scenario(potential=potential, dimension=1, x0=0, y0=0.1, pairs=64))
    assert recording.diverged > 32


def square(x):
    return x[0] ** 2 + x[1] ** 2


@pytest.mark.parametrize(
    ("energy", "gradient", "message"),
    [
        (square, lambda x: -2 * x, "differences of energy give"),
        (square, lambda x: x[:1], "array of 2 numbers"),
        (lambda x: x, lambda x: x, "one number"),
        (lambda x: x[2], lambda x: x, "IndexError"),
        (lambda x: square(x), lambda x: 2 * x, "Numba cannot compile energy"),
        (lambda x: np.log(x[0] - 9), lambda x: x, "not finite"),
        ("x^2", square, "must be a function"),
    ],
)
def test_mistakes_are_named(energy, gradient, message):
    with pytest.raises(InputError, match=message):
        PythonPotential(energy, gradient, 2)


def test_the_logistic_regression_example(capsys):
    example = runpy.run_path(Path(__file__).parents[2] / "examples" / "logistic_regression.py")
    sweep, result = example["main"](steps=(0.03, 0.06), pairs=128)
    assert sweep.recommendation.reason in capsys.readouterr().out

    # Importance sampling from a widened normal approximation is an independent reference.
    potential = sweep.scenario.potential
    mode, shifts = potential.mode(), 1e-5 * np.eye(6)
    hessian = (potential.evaluate(mode + shifts)[1] - potential.evaluate(mode)[1]) / 1e-5
    noise = np.random.default_rng(0).normal(size=(20_000, 6))
    points = mode + 1.2 * noise @ np.linalg.inv(np.linalg.cholesky(hessian))
    logs = (noise**2).sum(axis=1) / 2 - potential.evaluate(points)[0]
    reference = np.average(points[:, 1], weights=np.exp(logs - logs.max()))
    found = result.expectation
    assert found.is_unbiased and found.standard_error < 0.02
    assert abs(found.estimate.value - reference) < 3.5 * np.hypot(found.standard_error, 0.003)
