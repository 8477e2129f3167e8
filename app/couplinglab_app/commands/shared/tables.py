"""Tables of estimates, in the terminal and as files."""

import math
from pathlib import Path


def cell(value: float, low: float, high: float) -> str:
    if math.isnan(value) or math.isinf(low) or (math.isinf(high) and not low):
        return "–"
    if math.isinf(high):
        return f"≥ {low:.3g}"
    return f"{float(f'{value:.3g}'):g} ± {float(f'{(high - low) / 2:.1g}'):g}"


def check_csv_path(name: str | None) -> None:
    """Before the work, and not after it."""
    from couplinglab import InputError

    if name is not None and Path(name).suffix.lower() != ".csv":
        raise InputError(f"--output {name} is not allowed. It must end in .csv.")
    if name is not None and not Path(name).parent.is_dir():
        raise InputError(f"Cannot write {name}: there is no such folder.")


def print_table(lines: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())
    print()
