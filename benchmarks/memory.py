"""The peak memory of a whole `couplinglab run` process."""

import re
import subprocess
import sys
from collections.abc import Iterator

from benchmarks.rows import Row

# A child's ru_maxrss starts from its parent's size, so the child reports its own high-water mark.
_REPORTING = (
    "import sys; from couplinglab_app.cli import main; main(sys.argv[1:]);"
    " print(open('/proc/self/status').read())"
)


def peak_megabytes(*settings: str) -> float:
    words = [sys.executable, "-c", _REPORTING, "run", *(f"--set={s}" for s in settings)]
    return int(re.search(r"VmHWM:\s*(\d+)", subprocess.check_output(words, text=True))[1]) / 1e3


def rows() -> Iterator[Row]:
    peak_megabytes("pairs=1")
    yield Row("A million pairs in d = 2", peak_megabytes("pairs=1e6"), "MB", at_most=500)
    short, long = peak_megabytes("duration=20"), peak_megabytes("duration=2000")
    yield Row(
        "Memory at 100 times the duration",
        long / short,
        "×",
        at_most=1.1,
        detail=f"{short:.0f} MB at first",
    )
