"""A real scheduler and two worker processes, on loopback."""

import json

import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster

from couplinglab import PythonPotential, Scenario, tune, tune_gradually
from couplinglab_app.cli import main

LOOPBACK = "127.0.0.1"


@pytest.fixture(scope="module")
def client():
    # Even without a dashboard the scheduler answers HTTP, by default on a fixed port.
    quiet = {"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
    no_pages = {"dashboard_address": None, "scheduler_kwargs": quiet}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host=LOOPBACK, **no_pages) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_the_command_line_gives_the_local_numbers(client, capsys):
    words = ["tune", "--over", "step_size", "--values", "0.01,0.05", "--set", "pairs=256", "--json"]
    results = []
    for more in ([], ["--scheduler", client.scheduler.address]):
        assert main(words + more) == 0
        results.append(json.loads(capsys.readouterr().out))
    assert results[0] == results[1] and results[0]["recommended"] == 0.01
    assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) >= 4


def test_a_closure_travels_to_the_workers(client):
    centre = np.array([1.0, -2.0])
    potential = PythonPotential(lambda x: np.sum((x - centre) ** 2) / 2, lambda x: x - centre, 2)
    sweep = Scenario(sampler="mala", potential=potential, pairs=128), "step_size", [1.0]
    remote = tune(*sweep, rates=False, executor=client.get_executor(pure=False))
    assert repr(remote.rows()) == repr(tune(*sweep, rates=False).rows())


def test_a_worker_that_is_stopped_midway_changes_nothing(client):
    sweep = Scenario(sampler="mala", pairs=512), "step_size"
    executor, nannies = client.get_executor(pure=False), list(client.cluster.workers.values())
    pids = [nanny.pid for nanny in nannies]
    stopped_at = None
    for remote in filter(None, tune_gradually(*sweep, rates=False, executor=executor, every=0)):
        if stopped_at is None:
            stopped_at = len(remote.points)
            psutil.Process(nannies[0].pid).kill()
    assert stopped_at < len(remote.points) and nannies[0].pid != pids[0]
    assert repr(remote.rows()) == repr(tune(*sweep, rates=False).rows())
