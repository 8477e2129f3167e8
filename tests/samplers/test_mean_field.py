import numpy as np
import pytest

from couplinglab import InputError, Scenario, certify, decay, simulate
from couplinglab.samplers.film import Bond
from tests.laws.langevin import well
from tests.laws.mean_field import gaussian_law

BASE = Scenario(sampler="mean-field", dimension=1, pairs=64)
COUPLED = [{"coupling": name} for name in BASE.process.couplings] + [{"threshold": 0.3}]


def started(scenario):
    return scenario.process.start(range(scenario.pairs))


@pytest.mark.parametrize("duration", [0.3, 2.0])
@pytest.mark.parametrize(("particles", "alpha"), [(2, 1.5), (50, -0.7)])
def test_gaussian_means_and_variances(duration, particles, alpha):
    scenario = BASE.replace(potential="gaussian", particles=particles, interaction=alpha)
    scenario = scenario.replace(duration=duration, step_size=0.05, pairs=4000)
    means, variance, of_swarm_mean = gaussian_law(scenario)
    final = simulate(scenario).final
    for chain, mean in zip("xy", means, strict=True):
        assert final[f"{chain}_mean"] == pytest.approx(mean, abs=4 * np.sqrt(of_swarm_mean / 4000))
        error = np.sqrt(2 / 4000 / particles)
        assert final[f"{chain}_var"] == pytest.approx(variance, rel=4.5 * error)
    swarm_means = started(scenario).advance(np.array([duration]), 1).positions[0, :, :, 0]
    assert swarm_means.var(axis=1) == pytest.approx(of_swarm_mean, rel=4 * np.sqrt(2 / 4000))


def test_without_interaction_each_particle_is_an_euler_pair():
    ensemble = started(BASE.replace(interaction=0, particles=100, pairs=200))
    distances = ensemble.advance(np.array([1.0, 5.0])).distances.reshape(2, -1)
    for seen, exact in ((distances > 0, [0.84279, 0.35919]), (distances, [1.6042, 0.68363])):
        assert (abs(seen.mean(axis=1) - exact) < 4 * seen.std(axis=1) / np.sqrt(20_000)).all()
    assert not distances[1, distances[0] == 0].any()


@pytest.mark.parametrize("shape", ["quadratic", "bounded"])
@pytest.mark.parametrize("particles", [3, 70, 1500])
def test_each_swarm_feels_its_own_particles(shape, particles):
    scenario = BASE.replace(coupling="synchronous", particles=particles, start_spread=1, pairs=3)
    ensemble = started(scenario.replace(interaction=-2.0, interaction_shape=shape))
    x = ensemble.particles()[:, 2, :, 0]
    offsets = x[:, :, None] - x[:, None]
    pull = (np.sin(offsets) if shape == "bounded" else offsets).mean(axis=2)
    drifted = x - 0.01 * (well(x)[1] / 2 - 2.0 * pull)
    distances = ensemble.advance(np.array([0.01])).distances[0, 2]
    assert distances == pytest.approx(abs(drifted[0] - drifted[1]), abs=1e-12)


@pytest.mark.parametrize("particles", [2, 32, 1024])
def test_one_bound_holds_for_every_number_of_particles(particles):
    scenario = BASE.replace(particles=particles, pairs=16_384 // particles)
    result = decay(simulate(scenario))
    assert result.certificate.status == "certified"
    assert result.certificate.rate == certify(BASE).rate
    assert (result.mean_rho <= result.bound).all()
    assert result.fit.rate == pytest.approx(0.213, abs=4 * result.fit.error + 0.005)


def test_partners_part_again_but_whole_systems_do_not():
    scenario = BASE.replace(particles=4, interaction=0.3, step_size=0.05)
    ensemble, times = started(scenario), 0.05 * np.arange(600)
    together = ensemble.advance(times).distances == 0
    assert (together[:-1] & ~together[1:]).any()
    meeting_times = ensemble.outcome().meeting_times
    assert np.isfinite(meeting_times).mean() > 0.5
    assert (together.all(axis=2) == (times[:, None] >= meeting_times - 1e-9)).all()


def test_the_threshold_separates_reflection_from_moving_in_step():
    scenario = BASE.replace(potential="gaussian", interaction=0, threshold=1.0, start_spread=1)
    before, after = started(scenario).advance(np.array([0, 0.01])).distances
    assert (np.isclose(after, 0.98 * before, rtol=1e-9) == (before <= 1)).all()


def test_one_mirror_acts_on_a_gaussian_system_as_on_one_point():
    # 25 particles, each 0.4 from its partner, are 2 away in all.
    scenario = BASE.replace(potential="gaussian", stiffness=1, particles=25, x0=0, y0=0.4)
    scenario = scenario.replace(coupling="maximal", step_size=0.1, duration=2, interaction=1)
    unmet = simulate(scenario.replace(pairs=8000)).unmet[-1]
    assert unmet == pytest.approx(0.29544, abs=4 * np.sqrt(0.21 / 8000))


@pytest.mark.parametrize("changes", COUPLED)
def test_results_depend_on_neither_batches_nor_cuts_in_time(changes):
    scenario = BASE.replace(changes, particles=100, pairs=21, duration=0.5, interaction=0.5)
    one, many = simulate(scenario, threads=1), simulate(scenario, threads=2, batch=1)
    assert np.array_equal(one.histogram, many.histogram)
    assert np.array_equal(one.final["y_var"], many.final["y_var"])
    whole, cut = started(scenario), started(scenario)
    cut.advance(np.array([0.03, 0.2]))
    assert np.array_equal(*(e.advance(np.array([0.5])).distances for e in (whole, cut)))


@pytest.mark.parametrize("changes", COUPLED)
def test_equal_starts_have_met(changes):
    recording = simulate(BASE.replace(changes, x0=0.5, y0=0.5, duration=0.2))
    assert not recording.unmet.any()
    assert not recording.meeting_times.any()


def test_floats_that_round_together_have_not_met():
    scenario = BASE.replace(coupling="synchronous", potential="gaussian", step_size=0.4, pairs=4)
    assert simulate(scenario.replace(duration=40)).unmet[-1] == 1


def test_blow_ups_are_counted_and_the_remedy_works():
    scenario = BASE.replace(interaction=400.0, duration=2)
    recording = simulate(scenario)
    assert (recording.diverged, recording.unmet[-1]) == (64, 1)
    assert scenario.process.film(0, 2.0, scenario.pairs).lost_at < 2
    assert "blown up" in scenario.process.explain(0, 1.9).caption
    assert not simulate(scenario.replace(scenario.process.remedy)).diverged


def test_strong_repulsion_is_remarked_on():
    notes = [BASE.replace(dimension=2, interaction=a).process.remarks for a in (-1.9, -2.1)]
    assert notes[0] == []
    assert "no equilibrium" in notes[1][0]


def test_too_many_dimensions_are_refused():
    with pytest.raises(InputError, match=r"dimension = 4 .* 1 to 3"):
        BASE.replace(dimension=4)


def test_pairs_follow_the_systems_size_unless_they_are_set():
    usual = Scenario(sampler="mean-field")
    assert usual.pairs == Scenario().replace(sampler="mean-field").pairs == 1024
    assert [usual.replace(particles=n).pairs for n in (2, 10_000)] == [16_384, 8]
    assert usual.replace(sampler="euler").pairs == 16_384
    assert Scenario.from_link(usual.to_link()) == usual
    assert Scenario(sampler="mean-field", pairs=16_384).replace(particles=100).pairs == 16_384
    with pytest.raises(TypeError):
        usual.pairs = 3


def test_the_band_treats_a_system_as_one_sample():
    # Near the transition, and late, when few of a system's particles are apart.
    for changes in ({"interaction": 0.6, "duration": 6}, {"duration": 22}):
        scenario = BASE.replace(changes, particles=100, step_size=0.05, f="linear", pairs=200)
        seen = started(scenario).advance(np.array([scenario.duration])).distances[0]
        error = seen.mean(axis=1).std(ddof=1) / np.sqrt(200)
        assert decay(simulate(scenario)).standard_error[-1] == pytest.approx(error, rel=0.05)


def test_results_come_as_tables():
    result = decay(simulate(BASE.replace(duration=1)))
    table = result.to_pandas()
    assert np.array_equal(table[["time", "bound"]].T, [result.time, result.bound])
    assert (table.rho_low <= table.rho_high).all()
    assert table.fallback_bound.isna().all()


def test_the_film_shows_the_runs_own_system():
    scenario = BASE.replace(dimension=2, duration=4.0)
    film, ensemble = scenario.process.film(37, 4.0, scenario.pairs), started(scenario)
    together = ensemble.advance(np.array([4.0])).distances[0, 37] == 0
    assert np.array_equal(film.cloud[-1], ensemble.particles()[:, 37])
    assert film.path[-1] == pytest.approx(film.cloud[-1].mean(axis=1))
    assert (film.cloud_times[[0, -1]] == [0, 4]).all()
    assert together.any()
    assert np.array_equal(film.bonds[-1], np.where(together, Bond.TOGETHER, Bond.APART))
    moment = scenario.process.explain(37, 3.99)
    assert moment.points == pytest.approx(film.path[-1])


def test_a_large_film_is_thinned_and_says_so():
    scenario = BASE.replace(particles=3000, threshold=0.5)
    film = scenario.process.film(0, 2.0, scenario.pairs)
    assert film.bonds.shape == (60, 1000)
    assert "1,000 of the 3,000" in film.caption
    assert set(film.bonds[-1]) == {Bond.APART, Bond.SYNCHRONOUS}


@pytest.mark.parametrize("shape", ["quadratic", "bounded"])
def test_the_explained_noise_is_mirrored(shape):
    scenario = BASE.replace(interaction=2.0, interaction_shape=shape)
    marks = scenario.process.explain(0, 0.1).marks
    x_noise, y_noise = (mark.to[0] - mark.at[0] for mark in marks if mark.kind == "arrow")
    assert x_noise == pytest.approx(-y_noise, abs=1e-12)
