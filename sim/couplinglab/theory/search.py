"""The worst pair of points in a box at each distance.

Every pair of a mesh's sites is tried. The worst few at each distance, from different parts of the
box, are then moved downhill by a seeded evolutionary search.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from couplinglab.arrays import Floats, Integers
from couplinglab.compiled.elementary import bits_of
from couplinglab.compiled.jit import kernel
from couplinglab.scheduling.scheduler import pause
from couplinglab.theory.mesh import Mesh, UntrustedSearch

# A squared distance's leading bits place it within 1.6%, without a logarithm.
_SHIFT = 47
# By dimension: the stretches of r that are even in r^(2/3), and each stage's rounds and brood.
_STRETCHES = {1: 256, 2: 110, 3: 96}
_ROUNDS = {1: (4, 8, 4), 2: (6, 36, 12), 3: (8, 72, 16)}
# By dimension: the parts along a side of the box, each of which gives the search a start.
_PARTS = {1: 4, 2: 3, 3: 2}
# The share of a score that is given up in case a search has stalled.
_MARGIN = 3e-4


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
        found = self._settled(edges, *self._first_pairs(edges))
        for _ in range(first):
            found = self._bred(edges, found, 6, random)
        found = found.worst(2)
        # A gap that lies well, as along a valley, may lie better still somewhere else.
        ends = random.permuted(np.resize(np.arange(len(self.mesh.sites)), (len(edges) - 1, 128)))
        gaps = found.gaps[:, :1] * random.choice([-1, 1], (*ends.shape, 1))
        found = found.beside(self._settled(edges, self.mesh.sites[ends] + gaps / 2, gaps).worst(1))
        history = []
        for done in range(later):
            found = self._bred(edges, found, brood, random).worst(3 if done < 8 else 1)
            history.append(found.scores[:, 0])
        radii, least = _length(found.gaps[:, 0]), found.scores[:, 0]
        # Further rounds would find less than the last third did, here or at nearby distances.
        progress = np.pad(history[2 * later // 3] - least, 2, "edge")
        least = least - np.median(sliding_window_view(progress, 5), axis=1)
        least -= _MARGIN * (abs(least) + np.median(abs(least)))
        return _below_chords(edges, radii, least, self.mesh.finest)

    def _edges(self) -> Floats:
        large = np.linspace(0.06, 1, _STRETCHES[len(self.low)]) ** 1.5
        least = min(1e-6, max(self.mesh.shares.min() / 4, 1e-9))
        small = np.geomspace(least, large[0], int(np.log(large[0] / least) / np.log(1.3)))
        return np.linalg.norm(self.high - self.low) * np.append(small, large[1:])

    def _parts(self, sites: Floats) -> Integers:
        """The part of the box that each site is in."""
        d, places = len(self.low), (sites - self.low) / (self.high - self.low)
        return (_PARTS[d] * places).astype(int) @ _PARTS[d] ** np.arange(d)

    def _first_pairs(self, edges: Floats) -> tuple[Floats, Floats]:
        """Middles and gaps: the worst pair of sites in each part, and the worst close pairs."""
        sites, d = self.mesh.sites, len(self.low)
        keys = (edges**2).view(np.int64) >> _SHIFT
        stretches = np.searchsorted(keys, np.arange(keys[0], keys[-1] + 1), "right") - 1
        stretches = stretches.clip(max=len(edges) - 2)
        partners = np.full((len(edges) - 1, _PARTS[d] ** d, 2), -1)
        x, v = (np.pad(a.T, ((0, 3 - d), (0, 0))).copy() for a in (sites, self._finite_pull(sites)))
        _worst_partners(x, v, self.h, self._parts(sites), keys[0], stretches, partners)
        places, directions = self._sharpest()
        middles, gaps = places + 0 * edges[1:, None, None], directions * edges[1:, None, None]
        rows, parts = np.nonzero(partners[..., 0] >= 0)
        ends = sites[partners[rows, parts]]
        middles[rows, parts], gaps[rows, parts] = ends.mean(axis=1), ends[:, 0] - ends[:, 1]
        return middles, gaps

    def _sharpest(self) -> tuple[Floats, Floats]:
        """Where and along what a close pair is worst: in each part, in the worst two again, and
        among the cells of a feature."""
        d, widths = len(self.low), self.high - self.low
        mesh = self.mesh.subdivided(widths, _PARTS[d] + 1 if len(self.mesh.sites) < 6000 else 2)
        moves = 0.25 * mesh.shares[:, None, None] * np.diag(widths)
        ahead, behind = self._finite_pull(mesh.sites[:, None] + np.array([moves, -moves]))
        slopes = (ahead - behind) / (2 * moves.sum(axis=2, keepdims=True))
        across = slopes.swapaxes(1, 2)
        forms = (slopes + across) / 2 - self.h / 4 * slopes @ across
        least, parts = np.linalg.eigvalsh(forms)[:, 0], self._parts(mesh.sites)
        groups = [
            *(parts == part for part in range(_PARTS[d] ** d)),
            mesh.shares <= 8 * mesh.shares.min(),
        ]
        worst = np.array([np.where(group, least, np.inf).argmin() for group in groups])
        worst = np.append(worst, worst[least[worst[:-1]].argsort()[:2]])
        return mesh.sites[worst], np.linalg.eigh(forms[worst])[1][..., 0]

    def _finite_pull(self, points: Floats) -> Floats:
        pause()
        pulls = self.pull(points)
        if not (abs(pulls) < 1e100).all():
            raise UntrustedSearch("∇U is not finite everywhere in the box that the chains visit.")
        return pulls

    def _bred(self, edges: Floats, found: Found, brood: int, random: np.random.Generator) -> Found:
        """The worst of each pair and its offspring."""
        count, starts, d = found.gaps.shape
        shape, r = (count, starts, brood, 1), _length(found.gaps)[:, :, None, None]
        # Moves of every size, of the middle, the gap or one end, and often along one axis.
        kinds, largest = random.integers(5, size=shape), edges[-1] / 8
        sizes = np.minimum(2 * r, largest) * 1e-3 ** random.random(shape)
        sizes *= np.where(kinds == 0, (largest / r) ** random.random(shape), 1.0)
        moves = sizes * random.normal(size=(*shape[:3], d))
        moves *= random.random(moves.shape) < 0.6 + 0.4 / d
        middles = found.middles[:, :, None] + moves * np.array([1, 1, 0, 0.5, 0.5])[kinds]
        gaps = found.gaps[:, :, None] + moves * np.array([0, 0, 1, 1, -1])[kinds]
        # Others move along the line to a pair at a nearby distance, and so follow a sharp valley.
        borrowing = slice(1 + brood // 4)
        shifts = random.choice([-5, -2, -1, -1, 1, 1, 2, 5], shape[:3])[:, :, borrowing]
        kin = (
            (np.arange(count)[:, None, None] + shifts).clip(0, count - 1),
            np.arange(starts)[:, None],
        )
        shares = random.standard_cauchy(shape)[:, :, borrowing].clip(-30, 30)
        shares[:, :, 0] = 1
        alike = np.sign(np.einsum("...i,...i", found.gaps[kin], found.gaps[:, :, None]) + 1e-300)
        turned = found.gaps[kin] * r * (alike / _length(found.gaps[kin]))[..., None]
        for new, old, other in (
            (middles, found.middles, found.middles[kin]),
            (gaps, found.gaps, turned),
        ):
            new[:, :, borrowing] = old[:, :, None] + shares * (other - old[:, :, None])
        offspring = self._settled(edges, middles.reshape(count, -1, d), gaps.reshape(count, -1, d))
        own, young = (
            Found(*(v.reshape(count * starts, -1, *v.shape[2:]) for v in pairs))
            for pairs in (found, offspring)
        )
        kept = own.beside(young).worst(1)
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
        pause()
        # At the very point of a kink ∇U can be 0·∞. Such a pair is passed over.
        with np.errstate(all="ignore"):
            gaps, chords = np.subtract(*ends), np.subtract(*self.pull(ends))
            scores = np.einsum("...i,...i", chords, gaps - self.h / 4 * chords) / _length(gaps) ** 2
        return Found(middles, 2 * half, np.where(np.isnan(scores), np.inf, scores.clip(-1e100)))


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
