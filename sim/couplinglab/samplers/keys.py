"""The keys that several samplers share. A sampler may declare its own version of any."""

from couplinglab.settings import choice, number

STEP_SIZE = number(
    0.01, (1e-16, 1e8), (0.001, 1.0), label="Step size h", doc="The variance of a step's noise."
)
LAG = number(0.0, (0.0, 1e12), (0.0, 20.0), doc="Time by which X runs ahead; both start at x0.")
ROTATION = number(0.0, (-1e4, 1e4), (-2.0, 2.0), doc="Adds rotation·(−x₂, x₁) to the drift.")
REFRESH_RATE = number(
    1.0, (0.0, 1e9), (0.0, 8.0), aliases=("friction",), doc="How often the velocity is redrawn."
)
VELOCITY = choice(
    {"gaussian": ("normal",), "sphere": (), "ball": (), "signs": ("±1", "rademacher")},
    doc="The velocity law.",
)
PRECONDITION = choice(
    {"none": ("off",), "diagonal": (), "dense": ()},
    doc="Move in coordinates in which a pilot run finds the target standard.",
)

SHARED = {
    "step_size": STEP_SIZE,
    "lag": LAG,
    "rotation": ROTATION,
    "refresh_rate": REFRESH_RATE,
    "velocity": VELOCITY,
    "precondition": PRECONDITION,
}
