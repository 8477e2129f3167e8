"""Race: the couplings side by side on the same noise."""

from collections.abc import Iterator

import numpy as np

from couplinglab import Scenario
from couplinglab.analysis.race import Entrant, race, raced
from couplinglab.settings import Settings, choice, number
from couplinglab_app.charts.chart import Band, Bars, Chart, Colour, Dash, Layer, Line, Rule
from couplinglab_app.views.base import VIEWS, Frame, View
from couplinglab_app.views.claims import Claim, say
from couplinglab_app.words.wording import meeting_phrase

# Each coupling's short name, colour and dash. Curves often coincide, and the dashes show both.
STYLES: dict[str, tuple[str, Colour, Dash]] = {
    "reflection-maximal": ("maximal", "a", "solid"),
    "reflection": ("reflection", "d", "dashed"),
    "synchronous": ("synchronous", "c", "dotted"),
    "independent": ("independent", "neutral", "solid"),
}
_RACED = STYLES | {"contractive": ("contractive", *STYLES["reflection-maximal"][1:])}
_TEXT = (
    "X takes the same path under every coupling, and only Y's noise differs.",
    (
        Claim("X and Y start at one point: move a start.", lambda n: n.start_together),
        Claim("No **synchronous** pair meets.", lambda n: n.synchronous_met == 0),
    ),
    (
        Claim(
            "Mirrored diffusions meet when they cross: {{reflection_met%}} have by $t$ = {{end}}.",
            lambda n: n.is_diffusion and not n.start_together,
        ),
        Claim(
            "Plain reflection overshoots and never meets; with the **maximal** coupling"
            " {{maximal_met%}} of {{pairs}} pairs have met by $t$ = {{end}}.",
            lambda n: n.reflection_met == 0 and n.maximal_met > 0,
        ),
        Claim(
            "With the **contractive** coupling {{contractive_met%}} of {{pairs}} pairs have met by"
            " $t$ = {{end}}.",
            lambda n: n.contractive_met > 0 and not n.start_together,
        ),
        Claim("No pair has met by $t$ = {{end}}.", lambda n: not n.any_met),
    ),
    Claim("To stay quick, the race stops early.", lambda n: n.is_cut),
    Claim("Up to {{lost}} pairs were lost, which makes the mean infinite.", lambda n: n.lost),
)


class Options(Settings):
    show = choice({"decay": (), "paths": ()}, doc="All pairs, or one pair under each coupling.")
    pair = number(0, (0, 9999), (0, 63), label="Pair (0: typical)", doc="Whose paths are drawn.")


def _draw(scenario: Scenario, options: Options) -> Iterator[Frame | None]:
    entrants = []
    for entrant in race(scenario, options.pair - 1 if options.pair else None):
        entrants.append(entrant)
        yield None
    winner = entrants[0].decay.recording
    facts: dict[str, float | str | bool | None] = {
        "pairs": winner.pairs,
        "meeting_time": meeting_phrase(winner),
        "is_diffusion": scenario.process.is_diffusion,
        "end": float(winner.time[-1]),
        "is_cut": winner.scenario.duration < scenario.duration,
        "start_together": bool(winner.unmet[0] == 0),
        "lost": max(entrant.decay.recording.diverged for entrant in entrants),
        "any_met": bool(winner.unmet[-1] < 1),
        **dict.fromkeys(("maximal_met", "reflection_met", "contractive_met")),
    }
    labels, table = {}, {"time": winner.time}
    for entrant in entrants:
        name, result = _RACED[entrant.coupling][0], entrant.decay
        facts[f"{name}_distance"] = float(result.mean_rho[-1])
        facts[f"{name}_met"] = 1 - float(result.recording.unmet[-1])
        facts[f"{name}_rate"] = result.fit.rate if result.fit else None
        labels[f"{name}_distance"] = f"Final E R, {name}"
        table |= {f"{name}_distance": result.mean_rho, f"{name}_unmet": result.recording.unmet}
    shows_paths = options.show == "paths"
    charts = _paths(entrants) if shows_paths else _decay(entrants)
    yield Frame(charts, say(facts, *_TEXT), facts, labels, table=table)


def _decay(entrants: list[Entrant]) -> list[Chart]:
    means: list[Layer] = []
    unmet: list[Layer] = []
    gaps: list[Layer] = []
    for entrant in entrants:
        (name, colour, dash), result = _RACED[entrant.coupling], entrant.decay
        time, share = result.time, result.recording.unmet
        means += [
            Band(time, *result.band, "", colour),
            Line(time, result.mean_rho, name, colour, dash),
        ]
        unmet[:0] = [
            Band(time, *result.unmet_band, "", colour),
            Line(time, share, "", colour, dash),
        ]
        gaps.insert(0, Line(entrant.path_time, entrant.gap, name, colour, thin=bool(gaps)))
    gaps += _meeting(entrants[0])
    everything = np.concatenate([entrant.decay.mean_rho for entrant in entrants])
    top = 2 * float(everything[np.isfinite(everything)].max(initial=1e-9))
    bottom = min(max(float(everything.min()) / 2, top * 1e-5), top / 10)
    return [
        Chart("Mean distance", "time", "E R", means, log_y=True, y_limits=(bottom, top)),
        Chart("Pairs that have not met", "time", "share", unmet, y_limits=(0, 1.05)),
        Chart(
            f"Pair {entrants[0].pair + 1} alone",
            "time",
            "distance R",
            gaps,
            log_y=True,
            y_limits=(top / 1e4, 2 * top),
        ),
        _meeting_times(entrants[0]),
    ]


def _meeting_times(entrant: Entrant) -> Chart:
    recording, (name, colour, _) = entrant.decay.recording, _RACED[entrant.coupling]
    run, times = recording.scenario, np.sort(recording.meeting_times)
    last = times[np.isfinite(times)].max(initial=0.0) or run.duration
    # Meetings happen at steps, so each bar ends on one.
    edges = run.process.times(0.0, last, 40)
    met = np.searchsorted(times, edges * (1 + 1e-9), side="right") / len(times)
    bars = Bars(edges, np.diff(met) / np.diff(edges), meeting_phrase(recording), colour)
    return Chart(f"Meeting times, {name}", "time", "density", [bars])


def _meeting(entrant: Entrant) -> list[Layer]:
    return [
        Rule("x", time, "meets", "together") for time in entrant.path_time[entrant.gap == 0][:1]
    ]


def _paths(entrants: list[Entrant]) -> list[Chart]:
    seen = np.concatenate([entrant.path.ravel() for entrant in entrants])
    low, high = np.nanquantile(np.append(seen, entrants[0].path[0]), [0, 1])
    limits = low - 0.08 * (high - low) - 1e-9, high + 0.08 * (high - low) + 1e-9
    charts = []
    for entrant in entrants:
        time, (x, y), apart = entrant.path_time, entrant.path.T, entrant.gap > 0
        # The last moment apart is joined to the first together.
        drawn = apart | np.roll(apart, 1) & (time > 0)
        layers: list[Layer] = [
            Line(time, np.where(drawn, x, np.nan), "X", "x", thin=True),
            Line(time, np.where(drawn, y, np.nan), "Y", "y", thin=True),
        ]
        if not apart.all():
            layers += [Line(time, np.where(apart, np.nan, x), "met", "together", thin=True)]
        title = f"{_RACED[entrant.coupling][0].capitalize()}, pair {entrant.pair + 1}"
        charts.append(Chart(title, "time", "first coordinate", layers, y_limits=limits))
    return charts


VIEWS.register(View("race", "Race", 10, lambda s: bool(raced(s)), _draw, Options))
