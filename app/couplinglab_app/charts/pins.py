"""Earlier runs, kept on the decay chart for comparison."""

from collections.abc import Sequence
from dataclasses import dataclass

from couplinglab import Decay, Scenario
from couplinglab.arrays import Floats
from couplinglab_app.charts.chart import Colour
from couplinglab_app.words.wording import differences

COLOURS: tuple[Colour, ...] = ("b", "c", "d", "f")


@dataclass(frozen=True, eq=False)
class Pin:
    """E ρ from the first `pairs` pairs of `scenario`. It keeps its colour when others go."""

    scenario: Scenario
    pairs: int
    colour: Colour
    time: Floats
    mean_rho: Floats
    band: tuple[Floats, Floats]


def pinned(pins: Sequence[Pin], result: Decay) -> tuple[Pin, ...]:
    """`pins` and one more. It replaces one of the same scenario or, with no room, the oldest."""
    scenario = result.certificate.scenario
    kept = [pin for pin in pins if pin.scenario != scenario][1 - len(COLOURS) :]
    colour = next(each for each in COLOURS if each not in [pin.colour for pin in kept])
    pairs = result.recording.pairs
    return (*kept, Pin(scenario, pairs, colour, result.time, result.mean_rho, result.band))


def pin_labels(pins: Sequence[Pin], current: Scenario) -> list[str]:
    """What sets each pin apart from the others and from the run on screen."""
    labels = differences([*(pin.scenario for pin in pins), current])
    return [
        (label or "pinned") + _partial(pin) for pin, label in zip(pins, labels[:-1], strict=True)
    ]


def _partial(pin: Pin) -> str:
    whole = pin.scenario.pairs
    return f" (partial: {pin.pairs:,} of {whole:,} pairs)" * (pin.pairs < whole)
