"""Increasing concave functions with f(0) = 0 and f′(0) = 1, described by their bend −f″/f′."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from couplinglab.arrays import Floats


def integral(values: Floats, nodes: Floats) -> Floats:
    """The running integral from the first node, by trapezoids."""
    return np.concatenate([[0.0], np.cumsum((values[1:] + values[:-1]) * np.diff(nodes) / 2)])


@dataclass(frozen=True, eq=False)
class Concave:
    """Slope and bend are linear between `nodes`. Beyond the last node f is a straight line.

    `corners` are the distances at which the bend changes abruptly, and so must be checked.
    """

    nodes: Floats
    slopes: Floats
    bends: Floats
    corners: tuple[float, ...] = ()

    @classmethod
    def from_bends(cls, nodes: Floats, bends: Floats, corners: tuple[float, ...] = ()) -> Concave:
        return cls(nodes, np.exp(-integral(bends, nodes)), bends, corners)

    @classmethod
    def through(cls, nodes: Floats, values: Floats) -> Concave:
        """The least concave f above a multiple of `values`, at evenly spaced `nodes` from 0."""
        from scipy.optimize import isotonic_regression

        chords = isotonic_regression(np.diff(values), increasing=False).x
        padded = np.concatenate([chords[1::-1], chords, chords[:-3:-1]])
        # These weights cancel the second-order error of joining slopes by straight lines.
        slopes = np.convolve(padded, np.array([-1, 5, 5, -1]) / 8, "valid")
        slopes = np.maximum(np.minimum.accumulate(slopes / slopes[0]), 1e-14)
        return cls(nodes, slopes, np.maximum(-np.gradient(np.log(slopes), nodes), 0.0))

    @classmethod
    def from_handles(cls, handles: Sequence[Sequence[float]] | Floats, cells: int = 256) -> Concave:
        """The bend joins the points (r, bend): level before the first, and 0 after the last."""
        radii, bends = np.asarray(handles, dtype=float).T
        knots = np.union1d([0.0], radii)
        count = len(knots) - 1
        nodes = np.interp(np.linspace(0, count, count * cells + 1), np.arange(count + 1), knots)
        return cls.from_bends(nodes, np.interp(nodes, radii, bends), tuple(knots[1:]))

    @cached_property
    def _values(self) -> Floats:
        return integral(self.slopes, self.nodes)

    def __call__(self, r: Any) -> Floats:
        cell = np.searchsorted(self.nodes, r, side="right") - 1
        mean_slope = (self.slopes[cell] + self.slope(r)) / 2
        return self._values[cell] + (r - self.nodes[cell]) * mean_slope

    def slope(self, r: Any) -> Floats:
        return np.interp(r, self.nodes, self.slopes)

    def bend(self, r: Any) -> Floats:
        return np.interp(r, self.nodes, self.bends, right=0.0)

    def with_line(self, share: float) -> Concave:
        """(1 − share)·f(r) + share·r, whose slope stays above `share`."""
        slopes = (1 - share) * self.slopes + share
        bends = (1 - share) * self.slopes * self.bends / slopes
        return Concave(self.nodes, slopes, bends, self.corners)

    def with_floor(self, slope: float) -> Concave:
        """f until its slope has fallen to `slope`, and straight from there."""
        bends = np.where(self.slopes > slope, self.bends, 0.0)
        return Concave(self.nodes, np.maximum(self.slopes, slope), bends, self.corners)


LINEAR = Concave(np.zeros(1), np.ones(1), np.zeros(1))
