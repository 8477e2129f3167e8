"""The worst pair of points in a box at each distance.

Every pair of a mesh's sites is tried. The worst few at each distance, from different parts of the
box, are then moved downhill by a seeded evolutionary search.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from couplinglab.arrays import Floats, Integers
from couplinglab.engine.elementary import bits_of
from couplinglab.engine.jit import kernel
from couplinglab.engine.scheduler import pause
from couplinglab.theory.mesh import Mesh, UntrustedSearch

# A squared distance's leading bits place it within 1.6%, without a logarithm.
_SHIFT = 47
# By dimension: the stretches of r that are even in r^(2/3), and each stage's rounds and brood.
_STRETCHES = {1: 256, 2: 110, 3: 96}
_ROUNDS = {1: (4, 8, 4), 2: (6, 20, 12), 3: (8, 28, 16)}


class Found(NamedTuple):
    """Pairs as (stretch of r, start, …): their middles, their gaps and their scores."""

    middles: Floats
    gaps: Floats
    scores: Floats

    def worst(self, count: int) -> "Found":
        order = self.scores.argsort(axis=1)[:, :count]
        return Found(*(values[np.arange(len(order))[:, None], order] for values in self))

    def beside(self, other: "Found") -> "Found":
        return Found(*(np.concatenate(both, axis=1) for both in zip(self, other, strict=True)))


@dataclass(frozen=True, eq=False)
class Search:
    """For the least Δv·Δ(x − h·v/4)/r², where v = `pull`(x) is −2 times the drift.

    With h = 0 that is κ. After the drift of a step h, r̂² is r² times 1 less h times it.
    """

    pull: Callable[[Floats], Floats]
    low: Floats
    high: Floats
    mesh: Mesh
    h: float

    def least(self) -> tuple[Floats, Floats]:
        """Distances, and values at them whose chords lie below the least score."""
        random, edges = np.random.default_rng(0), self._edges()
        first, later, brood = _ROUNDS[len(self.low)]
        found = self._settled(edges, *self._among_sites(edges))
        for _ in range(first):
            found = self._bred(edges, found, 6, random)
        found = found.worst(2)
        # A gap that lies well, as along a valley, may lie better still somewhere else.
        ends = random.permuted(np.resize(np.arange(len(self.mesh.sites)), (len(edges) - 1, 128)))
        gaps = found.gaps[:, :1] * random.choice([-1, 1], (*ends.shape, 1))
        found = found.beside(self._settled(edges, self.mesh.sites[ends] + gaps / 2, gaps).worst(1))
        for done in range(later):
            found = self._bred(edges, found, brood, random)
            found = found.worst(3 if done < later // 3 else 1)
        return _below_chords(edges, _length(found.gaps[:, 0]), found.scores[:, 0], self.mesh.finest)

    def _edges(self) -> Floats:
        large = np.linspace(0.06, 1, _STRETCHES[len(self.low)]) ** 1.5
        least = min(1e-6, max(self.mesh.shares.min() / 4, 1e-9))
        small = np.geomspace(least, large[0], int(np.log(large[0] / least) / np.log(1.3)))
        return np.linalg.norm(self.high - self.low) * np.append(small, large[1:])

    def _among_sites(self, edges: Floats) -> tuple[Floats, Floats]:
        """Middles and gaps of the worst pair of sites in each part of the box, and of the worst
        pair of close points there."""
        sites, d = self.mesh.sites, len(self.low)
        side = {1: 4, 2: 3, 3: 2}[d]
        parts = (side * (sites - self.low) / (self.high - self.low)).astype(
            int
        ) @ side ** np.arange(d)
        pulls = self._finite_pull(sites)
        keys = (edges**2).view(np.int64) >> _SHIFT
        stretches = np.searchsorted(keys, np.arange(keys[0], keys[-1] + 1), "right") - 1
        stretches = stretches.clip(max=len(edges) - 2)
        partners = np.full((len(edges) - 1, side**d, 2), -1)
        x, v = (np.pad(a.T, ((0, 3 - d), (0, 0))).copy() for a in (sites, pulls))
        _worst_partners(x, v, self.h, parts, keys[0], stretches, partners)
        moves = 0.25 * self.mesh.shares[:, None, None] * np.diag(self.high - self.low)
        ahead, behind = self._finite_pull(sites[:, None] + np.array([moves, -moves]))
        slopes = (ahead - behind) / (2 * moves.sum(axis=2, keepdims=True))
        across = slopes.swapaxes(1, 2)
        values, vectors = np.linalg.eigh((slopes + across) / 2 - self.h / 4 * slopes @ across)
        worst = [np.where(parts == part, values[:, 0], np.inf).argmin() for part in range(side**d)]
        close = (
            sites[worst] + 0 * edges[1:, None, None],
            vectors[worst, :, 0] * edges[1:, None, None],
        )
        x, y = sites[partners[..., 0]], sites[partners[..., 1]]
        paired = partners[..., :1] >= 0
        middles, gaps = np.where(paired, (x + y) / 2, close[0]), np.where(paired, x - y, close[1])
        sharpest = values[worst, 0].argsort()[:2]
        return (
            np.concatenate([middles, close[0][:, sharpest]], axis=1),
            np.concatenate([gaps, close[1][:, sharpest]], axis=1),
        )

    def _finite_pull(self, points: Floats) -> Floats:
        pause()
        pulls = self.pull(points)
        if not (abs(pulls) < 1e100).all():
            raise UntrustedSearch("∇U is not finite everywhere in the box that the chains visit.")
        return pulls

    def _bred(self, edges: Floats, found: Found, brood: int, random: np.random.Generator) -> Found:
        """Each pair's worst offspring. A few descend from pairs at neighbouring distances."""
        count, starts, d = found.gaps.shape
        shape = (count, starts, brood)
        kin = np.arange(count)[:, None, None] + np.zeros(shape, int)
        kin[:, :, -1] += random.choice([-1, 1, -1, 1, -2, 2, -5, 5], shape[:2])
        parents = kin.clip(0, count - 1), np.arange(starts)[:, None]
        middles, gaps = found.middles[parents], found.gaps[parents]
        r, kinds = _length(gaps)[..., None], random.integers(5, size=(*shape, 1))
        # Moves of every size, of the middle, the gap or one end, and often along one axis.
        sizes = np.minimum(2 * r, edges[-1] / 8) * 1e-3 ** random.random((*shape, 1))
        sizes *= np.where(kinds == 0, (edges[-1] / 8 / r) ** random.random((*shape, 1)), 1.0)
        moves = sizes * random.normal(size=gaps.shape) * (random.random(gaps.shape) < 0.6 + 0.4 / d)
        moves[:, :, -1] = 0
        middles += moves * np.array([1, 1, 0, 0.5, 0.5])[kinds]
        gaps += moves * np.array([0, 0, 1, 1, -1])[kinds]
        flat = (values.reshape(count, -1, d) for values in (middles, gaps))
        offspring = Found(
            *(v.reshape(count * starts, brood, *v.shape[2:]) for v in self._settled(edges, *flat))
        )
        own = Found(*(v.reshape(count * starts, 1, *v.shape[2:]) for v in found))
        kept = own.beside(offspring).worst(1)
        return Found(*(new.reshape(old.shape) for new, old in zip(kept, found, strict=True)))

    def _settled(self, edges: Floats, middles: Floats, gaps: Floats) -> Found:
        """The nearest pairs that are in the box and in their stretch of r, with their scores."""
        widths, r = self.high - self.low, _length(gaps)[..., None] + 1e-300
        wanted = r.clip(edges[:-1, None, None], edges[1:, None, None])
        # A gap that sticks out of the box is turned until it fits.
        inside = np.minimum(abs(gaps) * (wanted / r), widths)
        room = widths**2 - inside**2
        missing = np.maximum(wanted**2 - _length(inside)[..., None] ** 2, 0)
        stretched = inside**2 + missing * room / (room.sum(-1, keepdims=True) + 1e-300)
        half = np.copysign(np.sqrt(stretched), gaps) / 2
        middles = np.minimum(np.maximum(middles, self.low + abs(half)), self.high - abs(half))
        ends = np.array([middles + half, middles - half])
        gaps, chords = np.subtract(*ends), np.subtract(*self._finite_pull(ends))
        with np.errstate(all="ignore"):
            scores = np.einsum("...i,...i", chords, gaps - self.h / 4 * chords) / _length(gaps) ** 2
        return Found(middles, 2 * half, np.where(np.isnan(scores), np.inf, scores))


def _length(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))


def _below_chords(
    edges: Floats, radii: Floats, least: Floats, feature: float
) -> tuple[Floats, Floats]:
    """Lower each value to the lines that lead up to it, in case the curve turns or jumps."""
    # Two stretches can both have their least at the edge between them.
    twins = np.diff(radii) < 0.3 * np.diff(edges)[1:]
    beaten = np.append(twins & (least[1:] < least[:-1]), False)
    beaten[1:] |= twins & ~beaten[:-1]
    radii, least = radii[~beaten], least[~beaten]
    steps = np.diff(radii)
    turns = np.pad(np.maximum(np.diff(np.diff(least) / steps), 0), 1)
    sags = np.maximum(np.append(0, turns[:-1] * steps), np.append(turns[1:] * steps, 0))
    # A stretch that is long against a feature of U can hold a second dip.
    sags[np.interp(radii, edges[1:], np.diff(edges)) > feature / 3] = np.inf
    # Each value is the least of its whole stretch, so nothing between is below its neighbours.
    padded = np.pad(least, 1, "edge")
    return radii, np.maximum(least - sags, np.min([padded[:-2], least, padded[2:]], axis=0))


@kernel
def _worst_partners(
    x: Floats,
    v: Floats,
    h: float,
    parts: Integers,
    first_key: int,
    stretches: Integers,
    partners: Integers,
) -> None:
    """Fill `partners`, as (stretch of r, part of the box, end), from sites as (3, site)."""
    count = x.shape[1]
    least, squares, scores = np.full(partners.shape[:2], np.inf), np.empty(count), np.empty(count)
    for i in range(count):
        for j in range(i):
            square = score = 0.0
            for k in range(3):
                gap, chord = x[k, i] - x[k, j], v[k, i] - v[k, j]
                square += gap * gap
                score += chord * (gap - 0.25 * h * chord)
            squares[j], scores[j] = square, score / square
        for j in range(i):
            key = (bits_of(squares[j]) >> _SHIFT) - first_key
            if 0 <= key < len(stretches) and scores[j] < least[stretches[key], parts[i]]:
                place = stretches[key], parts[i]
                least[place] = scores[j]
                partners[place[0], place[1], 0], partners[place[0], place[1], 1] = i, j
