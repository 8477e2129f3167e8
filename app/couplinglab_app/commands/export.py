"""write a page, plot, animation or table"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from couplinglab_app.commands.shared import terminal

if TYPE_CHECKING:
    from couplinglab import Scenario
    from couplinglab_app.exports.subject import Subject
    from couplinglab_app.page.store import Place

_OF_THE_STAGE = ("html", "gif", "mp4")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    terminal.add_scenario_arguments(parser)
    add = parser.add_argument
    add(
        "-o",
        "--output",
        required=True,
        type=Path,
        metavar="OUT",
        help="ends in html, png, svg, pdf, gif, mp4, csv or npz",
    )
    add("--view", default="", metavar="NAME", help="a view's plots; lab is the decay plot")
    add("--option", action="append", default=[], metavar="KEY=VALUE", help="set a view's control")
    add("--chart", type=int, metavar="N", help="only the view's Nth plot")
    add("--pair", type=int, metavar="N", help="the pair to feature on the stage")
    terminal.add_threads_argument(parser)


def main(arguments: argparse.Namespace) -> None:
    from couplinglab import InputError
    from couplinglab.scenario.links import read_link
    from couplinglab_app.exports import formats
    from couplinglab_app.views.base import view_for

    place, output = terminal.place_from(arguments), arguments.output
    shows_stage = formats.extension(output.suffix) in _OF_THE_STAGE
    if not output.parent.is_dir():
        raise InputError(f"Cannot write {output}: there is no folder {output.parent}.")
    if arguments.pair is not None and not shows_stage:
        raise InputError("--pair picks the pair on the stage, which only html, gif and mp4 show.")
    linked = read_link(terminal.link_from(arguments)).page.get("view", place.view)
    # The stage is on the page whichever view a link opens.
    name = arguments.view or ("" if shows_stage else linked)
    if name.lower() in ("", "lab"):
        if arguments.chart is not None or arguments.option:
            flag = "--option" if arguments.option else "--chart"
            raise InputError(f"{flag} needs a view. Name one with --view.")
        subject = _run(place.scenario, arguments)
    elif shows_stage:
        raise InputError("A view can be exported as png, svg, pdf, csv or npz.")
    else:
        view = view_for(place.scenario, name)
        options = place.options.table() if view.name == place.view else {}
        options |= view.options.checked(terminal.assignments(arguments.option, "--option"))
        subject = _view(place.viewing(view.name, options), arguments.chart)
    formats.write(subject, output)
    print(f"Wrote {output}")


def _run(scenario: Scenario, arguments: argparse.Namespace) -> Subject:
    from couplinglab import decay
    from couplinglab.settings import read_number
    from couplinglab_app.charts.stage import opening_pair
    from couplinglab_app.exports.subject import Subject

    pair = opening_pair(scenario)
    if arguments.pair is not None:
        pair = read_number("--pair", arguments.pair, (1, scenario.pairs), whole=True) - 1
    recording = terminal.simulate_with_progress(scenario, arguments.threads)
    return Subject.of_run(decay(recording), pair=pair)


def _view(place: Place, chart: int | None) -> Subject:
    from couplinglab import InputError
    from couplinglab.settings import read_number
    from couplinglab_app.exports.subject import Subject
    from couplinglab_app.views.base import VIEWS

    frame = VIEWS[place.view].final(place.scenario, **place.options.table())
    if chart is None:
        return Subject(place.scenario, place.link, frame.charts, frame.table)
    if not frame.charts:
        raise InputError("This view has no plot for this scenario.")
    number = read_number("--chart", chart, (1, len(frame.charts)), whole=True)
    return Subject(place.scenario, place.link, [frame.charts[number - 1]])
