"""The `couplinglab` command."""

import argparse
import contextlib
import importlib
import os
import pkgutil
import sys
from collections.abc import Sequence

from couplinglab_app import commands
from couplinglab_app.commands.shared import terminal
from couplinglab_app.commands.shared.signals import TERMINATED, ending_on_signals

# The status of a program that a closed pipe has ended.
_PIPE_CLOSED = 141


def build_parser() -> tuple[argparse.ArgumentParser, list[str]]:
    parser = argparse.ArgumentParser(
        prog="couplinglab",
        description="Coupled samplers, live. Without a command, the dashboard opens.",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    parser.set_defaults(threads=None, terminated=TERMINATED)
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    names = [each.name for each in pkgutil.iter_modules(commands.__path__) if not each.ispkg]
    for name in names:
        module = importlib.import_module(f"{commands.__name__}.{name}")
        subparser = subparsers.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(subparser)
        subparser.set_defaults(main=module.main)
    return parser, names


def main(argv: Sequence[str] | None = None) -> int:
    terminal.spell_what_cannot_be_encoded()
    try:
        try:
            return _run(list(sys.argv[1:] if argv is None else argv))
        finally:
            print(end="", flush=True)
    except OSError as error:
        # Python would try to write the rest again as it ends.
        with contextlib.suppress(OSError, AttributeError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return _PIPE_CLOSED
        where = f" ({error.filename})" if error.filename else ""
        _complain(f"Cannot finish: {error.strerror or error}{where}.")
        return 1


def _complain(words: object) -> None:
    with contextlib.suppress(OSError):
        print(f"couplinglab: {words}", file=sys.stderr)


def _run(words: list[str]) -> int:
    parser, names = build_parser()
    # A first word that is neither an option nor a file is taken for a mistyped command.
    if not words or (
        words[0] not in (*names, "-h", "--help", "--version") and not words[0].isalpha()
    ):
        words.insert(0, "serve")
    arguments = parser.parse_args(words)
    if arguments.version:
        from importlib.metadata import version

        print(version("couplinglab"))
        return 0

    # The matrices here are small, and BLAS threads would only compete with the simulation's.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with ending_on_signals(arguments.terminated):
        from couplinglab import InputError
        from couplinglab.scheduling.scheduler import limited_to

        try:
            with limited_to(arguments.threads):
                arguments.main(arguments)
        except InputError as error:
            _complain(error)
            return 2
    return 0
