"""Results as short phrases, the same on the page and in the terminal."""

import math

import numpy as np

from couplinglab import Certificate, Decay, Recording, Scenario
from couplinglab.analysis.decay import Fit
from couplinglab.potentials.landscape import problem_with
from couplinglab.scenario.forms import flatten


def headline(scenario: Scenario) -> str:
    step = f", h = {scenario.step_size:g}" if "step_size" in scenario.keys else ""
    return (
        f"{scenario.process.title}, {scenario.coupling}, {scenario.potential.name},"
        f" d = {scenario.dimension}{step}"
    )


def brief(scenario: Scenario) -> str:
    """A few words that tell a run from the default one."""
    usual, own = (flatten(s.table()) for s in (Scenario(), scenario))
    words = [
        value if isinstance(value, str) else f"{key.rpartition('.')[2]} = {value:g}"
        for key, value in own.items()
        if value != usual.get(key) and not isinstance(value, tuple)
    ]
    return ", ".join(words[:3] + ["…"] * (len(words) > 3))[:60] or "default"


def remarks(scenario: Scenario) -> list[str]:
    problem = problem_with(scenario.potential, scenario.dimension)
    return [problem] * bool(problem) + scenario.process.remarks(scenario)


def rate_phrase(certificate: Certificate) -> str:
    if certificate.status == "none":
        return "none"
    return f"{certificate.rate:.4g} ({certificate.status})"


def rate_headline(certificate: Certificate) -> str:
    if certificate.rate is None:
        return "No explicit rate"
    return f"rate c = {certificate.rate:.4g}".replace("-", "−")


def fallback_phrase(certificate: Certificate) -> str:
    other, proof = certificate.fallback, certificate.inequality
    if other is None or proof is None:
        return ""
    return f"rate {other.rate:.3g} with prefactor {other.prefactor:.3g} ({proof.status})"


def fit_phrase(fit: Fit) -> str:
    start, end = fit.window
    error = f" ± {fit.error:.1g}" if fit.error > 1e-6 * abs(fit.rate) else ""
    return f"{fit.rate:.3g}{error} on t = {start:.3g}–{end:.3g} (estimated)"


def meeting_phrase(recording: Recording) -> str:
    """Censored pairs count as meeting at the end, which makes the mean a lower bound."""
    times, end = recording.meeting_times, recording.time[-1]
    censored, mean = int(np.isinf(times).sum()), np.minimum(times, end).mean()
    if censored == len(times):
        return f"no pair met by t = {end:g}"
    if not censored:
        error = times.std() / math.sqrt(max(len(times) - 1, 1))
        return f"mean {mean:.3g} ± {error:.1g}; every pair met"
    return f"mean at least {mean:.3g}; {censored:,} of {len(times):,} censored at t = {end:g}"


def blow_up_phrase(result: Decay) -> str:
    recording = result.recording
    if not recording.diverged:
        return ""
    first = recording.time[np.argmax(recording.lost > 0)]
    return (
        f"{recording.diverged:,} of {recording.pairs:,} pairs blew up, the first by t = {first:g}."
        " They count as not met, and make E ρ infinite."
    )


def remedy_phrase(remedy: dict[str, float]) -> str:
    return "Try " + ", ".join(f"{key} = {value:g}" for key, value in remedy.items())
