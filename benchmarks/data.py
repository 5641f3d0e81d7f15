"""The public data sets and their protocol, which are kept beside the checkout.

Importing this holds numerical libraries to one thread, so import it first.
"""

import argparse
import csv
import os
import platform
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from time import perf_counter, process_time

os.environ |= dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1"
)
SHARED = Path(os.environ.get("ELASTIC_AM_SHARED", Path(__file__).parents[2] / "shared"))
DATA, PEERS = SHARED / "data", SHARED / "peers"
if not DATA.is_dir():
    sys.exit(f"There is no {DATA}. Set ELASTIC_AM_SHARED to the folder that holds data and peers.")
sys.path.append(str(PEERS))
sys.dont_write_bytecode = True

import protocol  # noqa: E402

from napari_elastic_am import Region, Template  # noqa: E402


def _span(first: int, last: int) -> tuple[int, ...]:
    return tuple(range(first - 1, last))


TEMPLATES = {
    "callosum": Template.outline(72),
    "faces": Template(
        58,
        (_span(1, 13), _span(30, 34), _span(35, 39), _span(48, 58)),
        (Region(1, (_span(14, 21), _span(22, 29))), Region(2, (_span(40, 47),))),
    ),
    "hands": Template.path(56),
    "wings": Template(12),
}
COMMAND = [sys.executable, "-m", "napari_elastic_am"]
LAUNCHER = """
import os, subprocess, sys
process = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(process.pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""
"""A child's peak memory starts at its parent's, so commands get a small parent."""


def load(name: str, role: str | None, count: int | None = None) -> protocol.DataSet:
    return protocol.load(DATA / name, role, count, grey=True)


def outline_dice(outline, mask) -> float:
    return protocol.dice(protocol.polygon2mask(mask.shape, outline), mask)


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--role", default="test", help="the rows to score (default: test)")
    return parser


def timed(work: Callable, *args, **options) -> tuple[object, float]:
    """The result, and the seconds of CPU time that it took."""
    began = process_time()
    return work(*args, **options), process_time() - began


def read_rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))


def run(*arguments) -> tuple[float, float, float]:
    """A command's seconds on the clock and on the processor, and its peak megabytes on Linux."""
    began = perf_counter()
    usage = subprocess.check_output(
        [sys.executable, "-c", LAUNCHER, *COMMAND, *map(str, arguments)]
    )
    return perf_counter() - began, *map(float, usage.split())


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print(f"\n{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
