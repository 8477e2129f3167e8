"""Draws from single chains, by the names of the parameters."""

import re

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.estimates.observables import Observables, parameter_names
from couplinglab.scenario import Scenario
from couplinglab.settings import read_number


def draws_after(
    scenario: Scenario, burn_in: float, spacing: float, chains: int, count: int
) -> dict[str, Floats]:
    """The X of new pairs, seen about `spacing` apart."""
    chains = read_number("chains", chains, (1, 1024), whole=True)
    count = read_number("count", count, (1, 2e7 / chains / scenario.dimension), whole=True)
    run = scenario.replace(lag=0.0, y0=scenario.x0, seed=scenario.seed ^ 2**50)
    step, g = run.process.step, Observables.read(parameter_names(run), run)
    spacing = step * max(round(spacing / step), 1) if step else spacing or scenario.lag / 16
    times = burn_in + spacing * np.arange(1, count + 1)
    ensemble = run.process.start(range(chains))
    pieces = np.array_split(times, 1 + count * run.dimension // 2000)
    values = [g(ensemble.advance(piece, g.kept).positions[:, 0]) for piece in pieces if len(piece)]
    return dict(zip(g.names, np.concatenate(values).T, strict=True))


def grouped(draws: dict[str, Floats]) -> dict[str, Floats]:
    """With beta[0], beta[1], … as one array under beta."""
    indices: dict[str, list[tuple[tuple[int, ...], Floats]]] = {}
    for name, values in draws.items():
        match = re.fullmatch(r"(.+)\[(\d+(?:, \d+)*)\]", name)
        index = tuple(map(int, match[2].split(","))) if match else ()
        indices.setdefault(match[1] if match else name, []).append((index, values))
    whole = {}
    for name, parts in indices.items():
        shape = tuple(last + 1 for last in parts[-1][0])
        if [index for index, _ in parts] == list(np.ndindex(shape)):
            stacked = np.stack([values for _, values in parts], axis=-1)
            whole[name] = stacked.reshape(*stacked.shape[:2], *shape)
        else:
            whole |= {f"{name}{list(index)}": values for index, values in parts}
    return whole
