import numba
import numpy as np
from scipy import stats

from couplinglab.compiled.jit import LANES
from couplinglab.compiled.streams import (
    draw_normals,
    exponential,
    next_word,
    seeded_streams,
    uniform_from,
)


@numba.njit
def words(streams, lane, count):
    return np.array([next_word(streams, lane) for _ in range(count)])


def test_a_lane_is_numpys_sfc64_bit_for_bit():
    class Seeds(np.random.bit_generator.ISeedSequence):
        def generate_state(self, count, dtype):
            sequence = np.random.SeedSequence(7, spawn_key=(3,))
            return np.random.PCG64(sequence).random_raw(3 * LANES)[5::LANES].copy()

    streams = seeded_streams(7, range(3, 4), per_block=1)[0, 0]
    assert (words(streams, 5, 1000) == np.random.SFC64(Seeds()).random_raw(1000)).all()


def test_uniforms_stay_inside_the_open_interval():
    assert 0 < uniform_from(np.uint64(0)) < uniform_from(np.uint64(2**64 - 1)) < 1


def test_normals_have_the_right_body_and_tails():
    normals = draw_normals(seeded_streams(1, range(64), 1)[:, 0], 1000)
    values = normals.ravel()
    assert stats.kstest(values[:500_000], "norm").pvalue > 1e-3
    for edge in (1, 2, 3, 4, 4.5):
        expected = len(values) * stats.norm.sf(edge)
        for side in (values, -values):
            assert abs((side > edge).sum() - expected) < 4 * np.sqrt(expected)
    # The two halves of a Box–Muller pair, and neighbouring lanes, are independent.
    for a, b in ((normals[:, ::2], normals[:, 1::2]), (normals[..., ::2], normals[..., 1::2])):
        for power in (1, 2):
            correlation = np.corrcoef(a.ravel() ** power, b.ravel() ** power)[0, 1]
            assert abs(correlation) < 4 / np.sqrt(a.size)


def test_exponentials():
    streams = seeded_streams(2, range(1), 1)[0, 0]
    assert (
        stats.kstest([exponential(streams, i % LANES) for i in range(50_000)], "expon").pvalue
        > 1e-3
    )
