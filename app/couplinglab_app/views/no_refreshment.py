"""The disc that BPS never enters without refreshment, and how it fills as the rate rises."""

from collections.abc import Iterator

import numpy as np

from couplinglab import Scenario
from couplinglab.analysis.orbits import Orbit, disc_filling, orbit
from couplinglab.samplers.velocity import is_velocity_jump
from couplinglab.settings import Settings, number
from couplinglab_app.charts.chart import Band, Chart, Line, Points, Rule
from couplinglab_app.views.base import VIEWS, Action, Frame, View

_RATES, _HIGHEST = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0), 20.0
_LIMITS = (-3.2, 3.2)


class Options(Settings):
    flight_time = number(200.0, (10.0, 1000.0), (20.0, 600.0), doc="How long each path is.")


def _path_chart(path: Orbit, title: str) -> Chart:
    circle = path.radius * np.exp(1j * np.linspace(0, 2 * np.pi, 100))
    x, y = path.points.T
    layers = [Line(x, y, colour="x", thin=True), Line(circle.real, circle.imag, colour="warning")]
    return Chart(title, "x₁", "x₂", [*layers], x_limits=_LIMITS, y_limits=_LIMITS, square=True)


def _draw(scenario: Scenario, options: Options) -> Iterator[Frame]:
    own, duration = min(scenario.refresh_rate, _HIGHEST), options.flight_time
    paths = [orbit(scenario, rate, duration) for rate in (0.0, own)]
    titles = ("No refreshment", f"Your refresh rate, {own:g}")
    filling = disc_filling(scenario, (0.0, own, *_RATES), duration)
    filled, (low, high) = filling.filled, filling.band
    curve = Chart(
        "The disc fills in",
        "refresh rate",
        "time in the disc ÷ its mass",
        [
            Rule("y", 1.0, "target"),
            Band(_RATES, low[2:], high[2:]),
            Line(_RATES, filled[2:]),
            Points(_RATES, filled[2:]),
        ],
        log_x=True,
        y_limits=(0.0, 1.25),
        picks=("refresh_rate",),
    )
    still, keeps_out = paths[0], scenario.sampler == "bps"
    text = (
        "On the standard Gaussian in the plane a bounce keeps the angular momentum, so with no"
        f" refreshment the path **never enters the disc** of radius {still.radius:.2f}: the process"
        " is not irreducible. Each refreshment draws a new disc."
        if keeps_out
        else "On the standard Gaussian in the plane, BPS with no refreshment never enters the disc"
        f" of radius {still.radius:.2f}. This sampler's bounces change the angular momentum, so it"
        f" comes within {still.closest:.2g} of the centre all the same."
    )
    yield Frame(
        [*map(_path_chart, paths, titles), curve],
        f"{text} At rate {own:g}, runs spend {filled[1]:.0%} of the due time in their first disc.",
        facts={
            "disc_radius": still.radius,
            "closest_without_refreshment": still.closest,
            "filled_without_refreshment": float(filled[0]),
            "filled": float(filled[1]),
        },
        labels={
            "disc_radius": "Disc radius",
            "closest_without_refreshment": "Closest approach at rate 0",
            "filled": f"Share filled at rate {own:g}",
        },
        actions=() if keeps_out else (Action("Show BPS", {"sampler": "bps"}),),
        table={"refresh_rate": filling.refresh_rates, "filled": filled, "low": low, "high": high},
    )


VIEWS.register(View("no-refreshment", "No refreshment", 110, is_velocity_jump, _draw, Options))
