import gc
import os
import subprocess
import sys
import weakref

import numpy as np
import psutil
import pytest

from couplinglab import Scenario, simulate
from couplinglab.compiled import foundry, jit, kernel_cache
from couplinglab.compiled.field import SIGNATURE
from couplinglab.formulas import codegen, enclosures
from couplinglab.scheduling.scheduler import Errand

SCRIPT = """
import numpy as np
from couplinglab import Scenario
from couplinglab.compiled.field import evaluate_points
print(Scenario(potential="quartic").potential.evaluate(np.array([2.0, 1.0]))[0])
print(len(evaluate_points.stats.cache_hits))
"""


def test_a_damaged_cache_is_compiled_again_and_mended(tmp_path):
    def run():
        places = os.environ | {"COUPLINGLAB_CACHE": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", SCRIPT], env=places).split()

    # U = 2(2² − 1)² + 4/2.
    assert run() == [b"20.0", b"0"]
    (points,) = tmp_path.rglob("*evaluate_points*.nbc")
    whole = points.read_bytes()
    for number, path in enumerate(sorted(p for p in tmp_path.rglob("*") if p.is_file())):
        is_index_of_points = "evaluate_points" in path.name
        if not is_index_of_points:
            path.write_bytes(path.read_bytes()[: 40 * (number % 3)])
    points.write_bytes(whole[:2000] + bytes(500) + whole[2500:])
    assert run() == [b"20.0", b"0"]
    assert run() == [b"20.0", b"1"]


def test_each_python_and_numba_has_its_own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("COUPLINGLAB_CACHE", str(tmp_path))
    folders = {kernel_cache.cache_folder.__wrapped__()}
    for owner, name in ((kernel_cache.numba, "__version__"), (sys.implementation, "cache_tag")):
        monkeypatch.setattr(owner, name, "other")
        folders.add(kernel_cache.cache_folder.__wrapped__())
    assert len(folders) == 3


def forget_formulas():
    for cached in (codegen._compiled, codegen.field_function, enclosures.ray_functions):
        cached.cache_clear()


@pytest.mark.parametrize("sampler", ["mala", "bps"])
def test_a_visitors_formula_is_compiled_elsewhere_and_runs_to_the_same_bits(sampler, monkeypatch):
    keys = {"formula": "x^2 + y^2 + atan(x) + tanh(x y)", "sampler": sampler, "pairs": 64}
    monkeypatch.setattr(jit, "_MOST_COMPILED_HERE", np.inf)
    orders, real = [], jit.compile_elsewhere
    monkeypatch.setattr(jit, "compile_elsewhere", lambda *a: orders.append(a) or real(*a))
    here = simulate(Scenario.from_keys(keys))
    assert not orders
    forget_formulas()
    elsewhere = Errand(favoured=False).submit(simulate, Scenario.from_keys(keys)).result(300)
    assert orders
    np.testing.assert_equal(here.final, elsewhere.final)


def compiled(number):
    source = f"def field(x, gradient, energy, head, parameters):\n    energy[0] = {number}"
    return jit.generated_callback(source, "field", SIGNATURE, keep=False)


def test_the_compiling_process_is_replaced_when_worn_out_or_gone(monkeypatch):
    monkeypatch.setattr(jit, "_MOST_COMPILED_HERE", 0)
    code = weakref.ref(compiled(1))
    gc.collect()
    assert code() is None
    first = foundry._foundry._process
    first.kill()
    monkeypatch.setattr(foundry, "FUNCTIONS_A_PROCESS", 2)
    assert compiled(2).address
    second = foundry._foundry._process.pid
    assert compiled(3).address
    assert len({first.pid, second, foundry._foundry._process.pid}) == 3
    assert not psutil.pid_exists(second)
