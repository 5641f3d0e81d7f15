"""The public data sets and their protocol, which are kept beside the checkout.

Importing this holds numerical libraries to one thread, so import it first.
"""

import argparse
import os
import platform
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from time import process_time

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


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print(f"\n{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
