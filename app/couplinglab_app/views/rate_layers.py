"""Fitted rates as layers of a chart with a log axis."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from couplinglab.analysis.rate_survey import Measured, rates_of
from couplinglab_app.charts.chart import Colour, Layer, Line, Points


def rate_layers(
    x: ArrayLike, measured: Sequence[Measured | None], label: str, colour: Colour
) -> list[Layer]:
    """Joined points with error bars. A rate that cannot be told from 0 is a hollow upper limit."""
    rate, low, high = rates_of(measured)
    rate_seen, low_seen, high_seen = np.where(low > 0, [rate, low, high], np.nan)
    return [
        Line(x, rate_seen, colour=colour, thin=True),
        Points(x, rate_seen, label, colour, low_seen, high_seen),
        Points(x, np.where(low > 0, np.nan, high), colour=colour, hollow=True),
    ]


def last_rate(measured: Sequence[Measured | None]) -> float | None:
    return measured[-1].fit.rate if measured[-1] and measured[-1].fit else None
