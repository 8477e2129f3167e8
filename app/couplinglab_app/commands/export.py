"""write a page, plot, animation or table"""

import argparse
from pathlib import Path

from couplinglab_app import terminal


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
    add("--view", default="", metavar="NAME", help="export a view's plots, not the decay plot")
    add("--option", action="append", default=[], metavar="KEY=VALUE", help="set a view's control")
    add("--chart", type=int, metavar="N", help="only the view's Nth plot")
    add("--pair", type=int, metavar="N", help="the pair to feature on the stage")
    terminal.add_threads_argument(parser)


def main(arguments: argparse.Namespace) -> None:
    from couplinglab import InputError, decay
    from couplinglab.settings import read_number
    from couplinglab_app.exports import formats
    from couplinglab_app.exports.subject import Subject
    from couplinglab_app.page.store import Place
    from couplinglab_app.stage import opening_pair
    from couplinglab_app.views.base import VIEWS, view_for

    scenario, output = terminal.scenario_from(arguments), arguments.output
    formats.extension(output.suffix)
    if not output.parent.is_dir():
        raise InputError(f"Cannot write {output}: there is no folder {output.parent}.")
    pair = opening_pair(scenario)
    if arguments.pair is not None:
        pair = read_number("--pair", arguments.pair, (1, scenario.pairs), whole=True) - 1
    if arguments.view:
        options = terminal.assignments(arguments.option, "--option")
        place = Place(scenario).viewing(view_for(scenario, arguments.view).name, options)
        frame = VIEWS[place.view].final(scenario, **options)
        charts = frame.charts
        if arguments.chart is not None:
            charts = [charts[read_number("--chart", arguments.chart, (1, len(charts)), True) - 1]]
        table = frame.table if arguments.chart is None else {}
        subject = Subject(scenario, place.link, charts, table)
    else:
        result = decay(terminal.simulate_with_progress(scenario, arguments.threads))
        subject = Subject.of_run(result, pair=pair)
    formats.write(subject, output)
    print(f"Wrote {output}")
