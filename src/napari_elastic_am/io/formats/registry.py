"""The landmark formats. A new one is a module that reads or writes shapes, and a line here."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Flag, auto
from pathlib import Path

from ...backend.errors import InputError
from . import (
    asf,
    dlib,
    fcsv,
    imagej,
    ljson,
    markups,
    morphologika,
    napari_table,
    nts,
    pts,
    table,
    tps,
    wide_table,
)
from .landmark_set import Shape, Space
from .text import File


class Holds(Flag):
    """What a format can hold besides one specimen's 2D coordinates."""

    MANY = auto()
    """Several specimens in a file. Otherwise they are written as a folder of files."""
    RAGGED = auto()
    """Specimens with different numbers of points."""
    DEPTH = auto()
    SPACE = auto()
    PIXEL_SIZES = auto()
    SLICES = auto()
    CURVES = auto()
    LINKS = auto()
    LANDMARK_NAMES = auto()
    METADATA = auto()


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: str
    read: Callable[[File], Sequence[Shape]]
    write: Callable[[Path, Sequence[Shape]], None]
    holds: Holds
    space: Space | None = None
    """What its coordinates mean to other programs, if anything."""
    mark: str = ""
    """A pattern that shows the format near the start of a text, whatever the file is called."""


MATRIX = Holds.MANY | Holds.DEPTH
REMARKED = Holds.PIXEL_SIZES | Holds.SLICES | Holds.CURVES
WIDE = MATRIX | Holds.SPACE | Holds.PIXEL_SIZES | Holds.SLICES | Holds.METADATA
LONG = ~Holds.LINKS
TPS = MATRIX | REMARKED | Holds.RAGGED | Holds.SPACE
MARKUPS = Holds.DEPTH | Holds.LANDMARK_NAMES | REMARKED | Holds.SPACE
MORPHOLOGIKA = MATRIX | Holds.LINKS | Holds.METADATA
ROI_SET = REMARKED | Holds.MANY | Holds.RAGGED

# ruff: noqa: E501
# fmt: off
FORMATS = (
    Format("table", ".csv .xlsx", table.read, table.write_long, LONG),
    Format("wide", ".csv .xlsx .xlsm", table.read, table.write_wide, WIDE),
    Format("napari", ".csv", table.read, napari_table.write, MATRIX, Space.IMAGE),
    Format("morphoj", ".txt .tsv", table.read, wide_table.write_morphoj, MATRIX),
    Format("tps", ".tps", tps.read, tps.write, TPS, Space.Y_UP, tps.MARK),
    Format("nts", ".nts .dta", nts.read, nts.write, MATRIX, None, nts.MARK),
    Format("morphologika", ".txt", morphologika.read, morphologika.write, MORPHOLOGIKA, None, morphologika.MARK),
    Format("pts", ".pts", pts.read, pts.write, Holds.DEPTH, Space.IMAGE, pts.MARK),
    Format("markups", ".json", markups.read, markups.write, MARKUPS, Space.LPS, markups.MARK),
    Format("fcsv", ".fcsv", fcsv.read, fcsv.write, MARKUPS, Space.LPS, fcsv.MARK),
    Format("ljson", ".ljson", ljson.read, ljson.write, Holds.DEPTH | Holds.LINKS, Space.IMAGE, ljson.MARK),
    Format("asf", ".asf", asf.read, asf.write, Holds.LINKS, Space.FRACTION, asf.MARK),
    Format("roi", ".roi", imagej.read_roi, imagej.write_roi, REMARKED, Space.IMAGE),
    Format("roi-set", ".zip", imagej.read_set, imagej.write_set, ROI_SET, Space.IMAGE),
    Format("dlib", ".xml", dlib.read, dlib.write, REMARKED | Holds.MANY, Space.IMAGE, dlib.MARK),
)
# fmt: on
SUFFIXES = tuple(dict.fromkeys(suffix for each in FORMATS for suffix in each.suffixes.split()))
OWN_SUFFIXES = (".tps", ".nts", ".fcsv", ".ljson", ".roi")
"""Those that say by themselves that a file holds landmarks."""
BINARY = (".roi", ".zip", ".xlsx", ".xlsm")


def format_of(file: File) -> Format:
    """By a text's content, or else by the suffix. Any other file may be a table."""
    suffix = file.path.suffix.lower()
    own = [each for each in FORMATS if suffix in each.suffixes.split()]
    for each in () if suffix in BINARY else (*own, *FORMATS):
        if each.mark and re.search(each.mark, file.head, re.IGNORECASE | re.MULTILINE):
            return each
    return (own or FORMATS)[0]


def format_for(path: Path, name: str | None = None) -> Format:
    """The format to write: the one that is named, or the first that has the path's suffix."""
    for each in FORMATS:
        if each.name == name.lower() if name else path.suffix.lower() in each.suffixes.split():
            if path.suffix.lower() in BINARY and path.suffix.lower() not in each.suffixes.split():
                raise InputError(f"{path} cannot be {each.name}, which ends in {each.suffixes}.")
            return each
    if name:
        raise InputError(f"{name} is not a format. Take {', '.join(f.name for f in FORMATS)}.")
    raise InputError(f"The suffix of {path} names no format. Take {', '.join(SUFFIXES)}.")
