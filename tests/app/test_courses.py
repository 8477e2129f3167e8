"""The built-in courses cover every view, and doing a task gives what its answer says."""

import pytest

from couplinglab import decay, simulate
from couplinglab_app.lessons import Step, broken_claims, built_in_courses
from couplinglab_app.page.payloads import lab_facts
from couplinglab_app.views.base import VIEWS

STEPS = {step.title: step for course in built_in_courses().values() for step in course.steps}
LOWERED = [[0, 0.2], [0.7, 1.5], [1.3, 2], [1.9, 1.7], [2.6, 0.9], [3.6, 0.4], [4.8, 0]]
# A step's title, the task's changes to the scenario or to "view." options, and what follows.
TASKS = [
    ("Give them the same kicks", {"potential": "double-well"}, {"status": "none"}),
    ("How to meet in one step", {"view.gap": 3}, {"meeting_chance": [0.1, 0.15]}),
    ("Bend the ruler", {"f": "optimal"}, {"rate": [0.21, 0.213]}),
    ("Beat Eberle's f by hand", {"handles": LOWERED}, {"share_of_best": [0.8, 1]}),
    ("What makes a well slow?", {"half_width": 2}, {"optimal_rate": [0.0527, 0.0529]}),
    ("What makes a well slow?", {"barrier": 6}, {"optimal_rate": [0.01, 0.013]}),
    ("A chain is not a diffusion", {"step_size": 0.002, "pairs": 64}, {"status": "certified"}),
    ("Eberle's theorem for Euler steps", {"barrier": 4}, {"h0": [0.115, 0.13]}),
    ("When the walls are too steep", {"sampler": "mala"}, {"diverged": 0}),
    (
        "MALA: the price of rejections",
        {"step_size": 0.01},
        {"best_rate": [0.195, 0.215], "euler_rate": [0.21, 0.215]},
    ),
    ("Heavy tails need a weight", {"lyapunov_function": "|x|^2"}, {"drift_fades": True}),
    (
        "How much do we give away?",
        {"x0": -1, "y0": 1},
        {"kantorovich": [0.386, 0.39], "mean_rho": [0.37, 0.41], "bound": [0.386, 0.39]},
    ),
    (
        "What a rate is good for",
        {"potential": "double-well"},
        {"clt_variance": [5, 10], "variance_bound": [1e3, 1e6], "norm": [10, 100]},
    ),
    ("Two swarms", {"interaction": 1.5}, {"last_distance": [1.5, 2]}),
    ("Why refresh at all?", {"sampler": "zig-zag"}, {"filled_without_refreshment": [0.9, 1.1]}),
    ("Two ways to miss", {"refresh_rate": 2}, {"fitted_rate": [0.14, 0.22]}),
    ("Two ways to miss", {"refresh_rate": 20}, {"fitted_rate": [0.02, 0.08]}),
    ("At unit speed, look twice", {"dimension": 1}, {"met": 0.0}),
    ("Coming back from far away", {"view.height": 0}, {"holds_beyond": None}),
    ("The theorem, and its tails", {"exponent": 1}, {"tail_conditions": "flattening"}),
    ("The theorem, and its tails", {"exponent": 0.5}, {"tail_conditions": "none"}),
    (
        "Billiards in a box",
        {"width": 0.1},
        {"spoilt_by_a_bounce": [0.72, 0.9], "met": [0.25, 0.45]},
    ),
    ("Capping the bounce rate", {"rate_cap": 3}, {"error": [0, 1e-3]}),
]


def test_every_view_has_a_step():
    assert {step.view for step in STEPS.values()} == {"", *VIEWS}


@pytest.mark.parametrize(("title", "changes", "claims"), TASKS, ids=[task[0] for task in TASKS])
def test_a_task_turns_out_as_its_answer_says(title, changes, claims):
    step = STEPS[title]
    options = {key[5:]: value for key, value in changes.items() if key.startswith("view.")}
    scenario = step.scenario.replace({key: changes[key] for key in changes if "view." not in key})
    if step.view:
        facts = VIEWS[step.view].final(scenario, **{**step.options, **options}).facts
    else:
        facts = lab_facts(decay(simulate(scenario)))
    assert set(claims) <= set(facts)
    assert broken_claims(Step(title, scenario, claims=claims), facts) == []
