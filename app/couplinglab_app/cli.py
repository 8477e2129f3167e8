"""The `couplinglab` command."""

import argparse
import importlib
import os
import pkgutil
import sys
from collections.abc import Sequence

from couplinglab_app import commands


def build_parser() -> tuple[argparse.ArgumentParser, list[str]]:
    parser = argparse.ArgumentParser(
        prog="couplinglab",
        description="Coupled samplers, live. Without a command, the dashboard opens.",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in names:
        module = importlib.import_module(f"{commands.__name__}.{name}")
        subparser = subparsers.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(subparser)
        subparser.set_defaults(main=module.main)
    return parser, names


def main(argv: Sequence[str] | None = None) -> int:
    parser, names = build_parser()
    words = list(sys.argv[1:] if argv is None else argv)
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
    try:
        return _run(arguments)
    except KeyboardInterrupt:
        print("\ncouplinglab: interrupted.", file=sys.stderr)
        return 130


def _run(arguments: argparse.Namespace) -> int:
    from couplinglab import InputError

    try:
        arguments.main(arguments)
    except InputError as error:
        print(f"couplinglab: {error}", file=sys.stderr)
        return 2
    return 0
