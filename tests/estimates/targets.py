"""Targets whose means are known without simulation: (scenario, observable, mean)."""

import math

import numpy as np

from couplinglab import Scenario

# Rubin (1981), with mu ~ N(0, 5²) in x1 and a half-Cauchy(5) tau whose logarithm is x2.
EFFECTS, ERRORS = (28, 8, -3, 7, -1, 1, 18, 12), (15, 10, 16, 11, 9, 11, 10, 18)
MEAN_LOG_TAU = 0.8021
_SCHOOLS = [
    (f"x{k + 3}", y, 2 * s * s) for k, (y, s) in enumerate(zip(EFFECTS, ERRORS, strict=True))
]
_PRIOR = "x1^2/50 + log(1 + exp(2 x2)/25) - x2"
CENTRED = (
    f"{_PRIOR} + 8 x2 + exp(-2 x2) * ({' + '.join(f'({x} - x1)^2' for x, _, _ in _SCHOOLS)})/2"
    + "".join(f" + ({x} - ({y}))^2/{v}" for x, y, v in _SCHOOLS)
)
NON_CENTRED = _PRIOR + "".join(
    f" + {x}^2/2 + (x1 + exp(x2) * {x} - ({y}))^2/{v}" for x, y, v in _SCHOOLS
)


def mala(formula=None, **keys):
    typed = {"formula": formula} if formula else {}
    return Scenario.from_keys({"sampler": "mala", "pairs": 512} | typed | keys)


def line(formula=None, **keys):
    return mala(formula, dimension=1, **keys)


def _muller_brown_mean_x(temperature):
    x, y = np.meshgrid(np.linspace(-2, 1.5, 701), np.linspace(-1, 2.5, 701))
    terms = [
        (-200, -1, 0, -10, 1, 0),
        (-100, -1, 0, -10, 0, 0.5),
        (-170, -6.5, 11, -6.5, -0.5, 1.5),
        (15, 0.7, 0.6, 0.7, -1, 1),
    ]
    energy = sum(
        size * np.exp(a * (x - u) ** 2 + b * (x - u) * (y - v) + c * (y - v) ** 2)
        for size, a, b, c, u, v in terms
    )
    return np.average(x, weights=np.exp(-energy / temperature))


_UNEQUAL = "-log(exp(-2 |x|^2)/0.5^10 + exp(-(|x|^2 - 24 x1 + 144)/4.5)/1.5^10)"
_NARROW = "-log(exp(-(x^2+y^2+z^2)/2) + 1000 exp(-50 ((x-5)^2 + (y+7)^2 + (z-3)^2)))"
_SPIKE = "-log(exp(-|x|^2/2) + 1e10 exp(-50 |x|^2))"

HARD = {
    "far modes": (line("-log(exp(-x^2/2)+exp(-(x-12)^2/2))", step_size=0.5), "x", 6),
    "cold Müller–Brown": (
        mala(potential="muller-brown", temperature=10, step_size=0.002),
        "x",
        _muller_brown_mean_x(10),
    ),
    "unequal widths": (mala(_UNEQUAL, dimension=10, step_size=0.2, x0=0, y0=[12]), "x", 6),
    "a narrow mode off the axes": (mala(_NARROW, dimension=3, step_size=0.5), "x", 2.5),
    "a spike in a slab": (mala(_SPIKE, dimension=10, step_size=0.5, x0=1, y0=1), "|x|^2", 5.05),
    "a high barrier": (line(barrier=8, step_size=0.02), "x", 0),
    "a short lag": (line(step_size=0.2, lag=0.2, pairs=256), "x", 0),
    "Cauchy": (line("log(1+x^2)", step_size=2), "1/(1+x^2)", 0.5),
    "Student, 3 degrees": (line("2 log(1+x^2/3)", step_size=2), "abs(x)", 2 * 3**0.5 / math.pi),
    "centred schools": (mala(CENTRED, dimension=10, step_size=0.4), "x2", MEAN_LOG_TAU),
    "a funnel, long steps": (mala(potential="funnel", step_size=1), "x", 0),
    "a deep funnel": (mala(potential="funnel", spread=3, step_size=0.3), "x", 0),
    "steep tails": (line("x^4/4", step_size=1.5), "x^2", 2 * math.gamma(0.75) / math.gamma(0.25)),
    "centred schools, HMC": (
        mala(CENTRED, sampler="hmc", dimension=10, step_size=0.4),
        "x2",
        MEAN_LOG_TAU,
    ),
    "a deep funnel, walking": (
        mala(sampler="rwm", potential="funnel", spread=3, step_size=2),
        "x",
        0,
    ),
    "a high barrier, kinetic": (line(sampler="kinetic", barrier=9, step_size=0.05), "x", 0),
    "a wild observable": (line("x^2/2", step_size=1), "exp(4x)", math.exp(8)),
}
SOUND = {
    "the well": (mala(step_size=0.2), "x", 0),
    "the well, a given lag": (mala(step_size=0.2, lag=10), "x", 0),
    "the well, Euler": (mala(sampler="euler", step_size=0.05), "x", 0),
    "the well, BPS": (mala(sampler="bps"), "x", 0),
    "the well, kinetic": (mala(sampler="kinetic"), "x", 0),
    "Laplace, walking": (mala("abs(x) + abs(y)", sampler="rwm", step_size=4), "x^2", 2),
    "non-centred schools, HMC": (
        mala(NON_CENTRED, sampler="hmc", dimension=10, step_size=0.4, leapfrog_steps=12),
        "x2",
        MEAN_LOG_TAU,
    ),
    "banana": (mala(potential="banana", step_size=0.3), "y", 0),
    "non-centred schools": (mala(NON_CENTRED, dimension=10, step_size=1), "x2", MEAN_LOG_TAU),
    "Gaussian, d = 50": (mala(potential="gaussian", dimension=50, step_size=0.12), "x^2", 0.25),
    "Gaussian, width 1e-5": (mala("|x|^2/2e-10", step_size=1e-10, x0=0, y0=0), "x^2", 1e-10),
    "ring": (mala(potential="ring", step_size=0.1), "x", 0),
    "mixture": (mala(potential="mixture", step_size=0.3), "x", 0.2),
    "Laplace": (mala("abs(x) + abs(y)", step_size=2), "x^2", 2),
    "Student, 10 degrees": (line("5.5 log(1+x^2/10)", step_size=2), "x^2", 1.25),
    "gamma": (line("x - 2 log(x)", step_size=2, x0=1, y0=2), "x", 3),
}
