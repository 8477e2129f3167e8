"""Measured and certified rates from 1 to 1,000 dimensions."""

from collections.abc import Iterator

import numpy as np

from couplinglab import Scenario
from couplinglab.analysis.dimension import DimensionStudy, dimension_study_gradually
from couplinglab.analysis.rate_survey import rates_of
from couplinglab.samplers.langevin import SteppedSampler
from couplinglab_app.charts.chart import SERIES, Band, Chart, Colour, Layer, Line
from couplinglab_app.views.base import VIEWS, Action, Frame, NoOptions, View
from couplinglab_app.views.rate_layers import last_rate, rate_layers

_MIRROR = "reflection-maximal"
_TITLES = {
    "flat-well": "Flat well: nothing is lost",
    "double-well": "Double well: nothing is lost",
    "product-well": "Product of wells: one mirror's proof collapses",
}
_LOOKS: dict[str, tuple[str, Colour]] = {
    _MIRROR: ("one mirror", "a"),
    "two-scale": ("two-scale", "b"),
    "componentwise": ("componentwise", "c"),
}
_CASES = {
    "flat": ("flat-well", _MIRROR),
    "double": ("double-well", _MIRROR),
    "two_scale": ("double-well", "two-scale"),
    "product": ("product-well", _MIRROR),
    "componentwise": ("product-well", "componentwise"),
}
_LABELS = {
    "flat_certified": "d = 1,000: flat, certified",
    "double_certified": "Double, certified",
    "product_certified": "Product, certified",
    "product_measured": "Product, measured",
    "componentwise_certified": "Componentwise, certified",
}
_TEXT = (
    "Points are fitted rates and dashed lines certified ones, for Euler at $h={h:g}$. A proof"
    " survives while the region where $U$ is not convex keeps its size. On the product that grows"
    r" like $\sqrt d$, so each coordinate needs its own mirror."
)
_HIGH = {"sampler": "euler", "dimension": 100, "pairs": 1024, "x0": -1.0, "y0": 1.0}
_ACTIONS = (
    Action(
        "Componentwise, d = 100", _HIGH | {"potential": "product-well", "coupling": "componentwise"}
    ),
    Action("Two-scale, d = 100", _HIGH | {"potential": "double-well", "coupling": "two-scale"}),
)


def _draw(scenario: Scenario, _: NoOptions) -> Iterator[Frame]:
    for study in dimension_study_gradually(scenario):
        yield Frame(
            charts=[*(_rates(study, name) for name in _TITLES), _weak_decay(study)],
            text=_TEXT.format(h=study.step_size),
            facts=_facts(study),
            labels=_LABELS,
            actions=_ACTIONS,
            table=_table(study),
            progress=study.progress,
        )


def _rates(study: DimensionStudy, potential: str) -> Chart:
    d, layers, seen = study.dimensions, [], []
    for (name, coupling), ladder in study.ladders.items():
        if name == potential:
            label, colour = _LOOKS[coupling]
            # A little to one side, so that equal rates do not hide each other.
            shifted = np.multiply(d, 1.0 if coupling == _MIRROR else 1.1)
            layers += rate_layers(shifted, ladder.measured, label, colour)
            if coupling != "two-scale":
                layers.append(Line(d, ladder.certified, "certified", colour, "dashed"))
            seen += [*rates_of(ladder.measured)[2], *ladder.certified]
    top = 1.15 * float(np.fmax.reduce(seen, initial=1e-3))
    ends = d[0] / 1.3, d[-1] * 1.3
    return Chart(
        _TITLES[potential],
        "dimension d",
        "rate",
        layers,
        log_x=True,
        x_limits=ends,
        y_limits=(0, top),
    )


def _weak_decay(study: DimensionStudy) -> Chart:
    runs = dict(zip(study.dimensions, study.ladders[_CASES["two_scale"]].measured, strict=True))
    layers: list[Layer] = []
    for d, colour in zip((2, 10, 100, 1000), SERIES, strict=False):
        if run := runs[d]:
            layers.append(Band(run.time, *run.band, colour=colour))
            layers.append(Line(run.time, run.mean, f"d = {d:,}", colour))
    return Chart(
        "Two-scale: the same decay in a weaker norm",
        "time",
        "E √(z₁² + |rest|²/(d−1))",
        layers,
        log_y=True,
    )


def _facts(study: DimensionStudy) -> dict[str, float | None]:
    """The rates in the highest dimension."""
    facts = {}
    for name, case in _CASES.items():
        ladder = study.ladders[case]
        certified = float(ladder.certified[-1])
        facts[f"{name}_measured"] = last_rate(ladder.measured)
        facts[f"{name}_certified"] = None if np.isnan(certified) else certified
    return facts


def _table(study: DimensionStudy) -> dict[str, np.ndarray]:
    ladders, count = study.ladders.values(), len(study.dimensions)
    potentials, couplings = np.repeat(list(study.ladders), count, axis=0).T
    rate, low, high = np.hstack([rates_of(ladder.measured) for ladder in ladders])
    return {
        "potential": potentials,
        "coupling": couplings,
        "dimension": np.tile(study.dimensions, len(ladders)),
        "rate": rate,
        "rate_low": low,
        "rate_high": high,
        "certified_rate": np.concatenate([ladder.certified for ladder in ladders]),
    }


def _applies(scenario: Scenario) -> bool:
    return isinstance(scenario.process, SteppedSampler)


VIEWS.register(View("dimension", "Dimension", 90, _applies, _draw))
