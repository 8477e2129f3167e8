import pytest

from couplinglab import Scenario, certify
from couplinglab.theory.weighted import EXAMPLE
from couplinglab_app.views.base import VIEWS

NAMES = ("mala", "lyapunov", "truth", "consequences")


def test_the_jump_rescues_malas_rate():
    scenario = Scenario(sampler="mala", dimension=1, step_size=0.2, metric="eberle")
    frame = VIEWS["mala"].final(scenario)
    facts = frame.facts
    assert facts["euler_f_rate"] < 0 < facts["euler_f_rate_with_jump"] < facts["best_rate"]
    assert facts["best_rate"] < facts["euler_rate"]
    improved = certify(scenario.replace(frame.actions[0].changes))
    assert improved.rate == pytest.approx(facts["best_rate"], rel=0.01)


def test_the_lyapunov_example_is_one_click_away():
    example = VIEWS["lyapunov"].final(Scenario()).actions[0]
    assert example.changes == EXAMPLE
    facts = VIEWS["lyapunov"].final(Scenario().replace(example.changes)).facts
    assert facts["rate_with"] == pytest.approx(0.079, abs=5e-4)
    assert (facts["status"], facts["status_without"]) == ("regional", "none")


def test_the_bound_is_the_truth_from_mirror_images_and_not_from_elsewhere():
    mirrored = VIEWS["truth"].final(Scenario(pairs=1024), moment=0.4)
    assert mirrored.facts["time"] == 8
    assert mirrored.facts["bound"] == pytest.approx(mirrored.facts["kantorovich"], rel=2e-3)
    other = VIEWS["truth"].final(Scenario(pairs=1024).replace(mirrored.actions[0].changes)).facts
    assert other["bound"] > 1.2 * other["kantorovich"]


def test_consequences_keep_within_their_bounds():
    facts = VIEWS["consequences"].final(Scenario(step_size=0.05)).facts
    for name in ("bias", "variance", "euler_bias"):
        assert 0 < facts[name] < facts[f"{name}_bound"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "keys",
    [
        {"dimension": 1000, "pairs": 1},
        {"step_size": 1e-8, "dimension": 1},
        {"step_size": 1e4},
        {"potential": "banana"},
        {"x0": 1, "y0": 1, "coupling": "synchronous", "pairs": 128},
        {"formula": "x^2 - log(x)", "x0": 1, "y0": 2, "dimension": 1, "pairs": 128},
    ],
)
def test_awkward_scenarios_get_charts_or_a_way_out(keys):
    scenario = Scenario.from_keys(keys)
    for name in NAMES:
        frame = VIEWS[name].final(scenario)
        assert frame.text
        assert frame.charts or frame.actions
        assert not frame.charts or set(frame.labels) <= set(frame.facts)
        for action in frame.actions:
            scenario.replace(action.changes)
