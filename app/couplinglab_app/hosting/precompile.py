"""Compiling every built-in kernel ahead of its first use."""

import atexit
import contextlib
import subprocess
import sys
import threading
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from couplinglab import InputError, Scenario, certify, simulate
from couplinglab.compiled.kernel_cache import cache_folder
from couplinglab.potentials.base import POTENTIALS
from couplinglab.samplers.base import SAMPLERS
from couplinglab.theory.transport import solver


def _marker() -> Path:
    return cache_folder() / "complete"


def is_cold() -> bool:
    """Whether the main kernel has yet to be compiled."""
    return not any(cache_folder().rglob("*advance_blocks*.nbc"))


def compile_all() -> Iterator[float]:
    """Run a tiny case of each sampler on each potential. Yields the share done."""
    tiny = {"pairs": 1, "duration": 0.02, "particles": 2, "start_spread": 1e-3}
    for keys in ({}, {"potential": "quartic"}, {"sampler": "mala", "dimension": 1}):
        certify(Scenario(**keys))
    built_in = [name for name, kind in POTENTIALS.items() if kind.is_built_in]
    cases = [{"potential": name} for name in built_in]
    cases += [{"sampler": s, "coupling": c} for s in SAMPLERS for c in SAMPLERS[s].couplings]
    cases += [{"sampler": s, "potential": name} for s in SAMPLERS for name in built_in]
    for done, case in enumerate(cases, 1):
        # Not every sampler runs on every potential.
        with contextlib.suppress(InputError):
            scenario = Scenario(**tiny | case)
            simulate(scenario, threads=1)
            scenario.process.film(0, scenario.duration, scenario.pairs)
        yield done / len(cases)
    with contextlib.suppress(OSError):
        _marker().touch()


@cache
def in_background() -> None:
    """Fill the cache from another process, so that this one's interpreter stays free."""
    # The slowest import of any view is done while nobody waits for it.
    importing = threading.Timer(3, solver)
    importing.daemon = True
    importing.start()
    if not _marker().exists():
        command = [sys.executable, "-m", "couplinglab_app", "compile", "--gently"]
        helper = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        atexit.register(helper.terminate)
