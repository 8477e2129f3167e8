import pickle

import pytest

from couplinglab import InputError, Scenario


def test_names_ignore_case_and_take_the_usual_spellings():
    typed = "Sampler = 'ULA'\nStep-Size = 0.1\nmetric.F = 'optimized'\n"
    typed += "[POTENTIAL]\nName = 'Double_Well'"
    assert Scenario.from_toml(typed) == Scenario(step_size=0.1)


def test_a_short_list_is_padded_and_one_number_fills():
    assert Scenario(dimension=3, x0=[2], y0=2).starts.tolist() == [[2, 0, 0], [2, 2, 2]]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("stepsiz = 1", "'stepsiz' is not a key here. Did you mean 'step_size'"),
        ("sampler = 'eular'", "sampler = 'eular' is not known. Did you mean 'euler'.*mala"),
        ("step_size = nan", "step_size = nan .* from 1e-16 to "),
        ("step_size = 0", "step_size = 0 is not allowed"),
        ("duration = inf", "duration = inf is not allowed"),
        ("pairs = -1", "pairs = -1 .* whole number from 1 to 10,000,000"),
        ("pairs = 1.5", "pairs = 1.5 is not allowed"),
        ("pairs = true", "pairs = True is not allowed"),
        (f"seed = {10**400}", "seed = 1000"),
        ("dimension = 1001", "dimension = 1001 is not allowed"),
        ("x0 = [1, 2, 3]", "dimension = 2, but x0 has 3"),
        ("x0 = [[1]]", r"x0 = \[1\] is not allowed"),
        ("barrier = 3", r"belongs in the \[potential\] table"),
        ("[potential]\nbarier = 3", "'potential.barier'.*Did you mean 'barrier'"),
        ("[metric]\nf = 'custom'", "needs metric.handles"),
        ("[metric]\nhandles = [[1, -1]]", "bend in metric.handles = -1"),
        ("[metric]\nhandles = [[1, 1], [1, 2]]", "two handles at r = 1"),
        ("sampler = 'mala'\nrotation = 1", "rotation = 1 does not apply"),
        ("coupling = 'look-ahead'", "does not apply to sampler = 'euler'"),
        ("seed = 1\nSEED = 2", "seed is given twice"),
        ("version = 2\nfuture = 1", "newer Coupling Lab"),
        ("step_size = ", "not valid TOML"),
        ("x0 = " + "[" * 5000, "nested too deeply|not valid TOML"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_input_names_its_cause(text, words):
    with pytest.raises(InputError, match=words):
        Scenario.from_toml(text)


def test_replace_leaves_behind_only_what_no_longer_applies():
    start = Scenario.from_keys({"barrier": 3, "stiffness": 2, "rotation": 1, "handles": [[1, 1]]})
    assert start.replace(dimension=1).x0 == (-1.0,)
    assert start.replace(potential="quartic").potential.barrier == 3
    assert start.replace(potential="gaussian").potential.stiffness == 2
    assert start.replace(sampler="bps").coupling == "look-ahead"
    assert start.replace(coupling="synchronous").replace(sampler="mala").coupling == "synchronous"
    assert start.replace(f="eberle").replace(f="custom") == start


def test_a_scenario_cannot_be_changed_and_survives_pickling():
    scenario = Scenario.from_keys({"formula": "a x^4", "potential.a": 2})
    with pytest.raises(TypeError):
        scenario.seed = 2
    assert pickle.loads(pickle.dumps(scenario)) == scenario != scenario.replace(a=3)
