"""open the dashboard"""

import argparse
import sys

from couplinglab_app.commands.shared import terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    terminal.add_scenario_arguments(parser)
    add = parser.add_argument
    add("--host", default="127.0.0.1", metavar="H", help="0.0.0.0 lets a room of people join")
    add("--port", type=int, metavar="N", help="default: the first free one from 5006")
    add("--no-browser", action="store_true", help="do not open a browser")
    add("--lesson", action="append", default=[], metavar="FILE", help="a course; the first opens")
    add("--public-url", default="", metavar="URL", help="the address given out by a reverse proxy")
    add("--allow-origin", action="append", default=[], metavar="NAME", help="a further host name")
    terminal.add_threads_argument(parser)
    # SIGTERM is how a service is meant to end.
    parser.set_defaults(terminated=0)


def main(arguments: argparse.Namespace) -> None:
    from couplinglab import InputError
    from couplinglab.scheduling.scheduler import Errand
    from couplinglab.settings import read_number
    from couplinglab_app.hosting import precompile
    from couplinglab_app.lessons import with_own_courses
    from couplinglab_app.lessons.faults import course_faults
    from couplinglab_app.page.site import PAGE_BUDGET, VISITOR_BUDGET, Site
    from couplinglab_app.page.store import Place

    if arguments.port is not None:
        read_number("--port", arguments.port, (0, 65535), whole=True)
    if arguments.public_url and not arguments.public_url.startswith(("http://", "https://")):
        raise InputError("--public-url must begin with http:// or https://.")
    courses, own = with_own_courses(arguments.lesson)
    start = terminal.place_from(arguments, courses)
    if own and not (arguments.file or arguments.set):
        name = next(iter(own.values()))
        start = Place.of(courses[name].steps[0], name)
    if precompile.is_cold():
        print("Compiling the kernels. This happens once, and takes some seconds…", file=sys.stderr)

    from couplinglab_app.hosting.server import Hosting, serve

    hosting = Hosting(
        arguments.host, arguments.port, arguments.public_url, tuple(arguments.allow_origin)
    )
    budget = VISITOR_BUDGET if hosting.shared else PAGE_BUDGET
    site = Site(start, courses, budget, hosting.shared)
    if arguments.file or arguments.set or own:
        site.check(start.scenario)

    def report_faults() -> None:
        for path, name in own.items():
            for fault in course_faults(courses[name], budget, threads=1):
                print(f"couplinglab: {path}: {fault}", file=sys.stderr, flush=True)

    # Checking runs every step, and the page need not wait for that.
    Errand(patient=True).submit(report_faults).add_done_callback(lambda done: done.result())
    serve(site, hosting, not arguments.no_browser)
