"""3D Slicer's older point lists, in RAS unless they say otherwise."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .landmark_set import Shape, Space
from .remarks import PREFIX, remark, restored
from .text import File, from_xy, one_line, write_lines, xy_lines

MARK = r"^\"?#\s*(Markups fiducial file|Fiducial List file|CoordinateSystem\s*=)"
COLUMNS = "id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID"
SLICER_3_COLUMNS = "label,x,y,z,sel,vis"
SPACES = {"0": Space.RAS, "RAS": Space.RAS, "1": Space.LPS, "LPS": Space.LPS}
SPACES |= {"2": Space.IMAGE, "IJK": Space.IMAGE}
NOT_PLACED = ("0", "1", "3")
"""In the field after the listed ones: undefined, being placed, and skipped."""


def read(file: File) -> list[Shape]:
    # A lone CR inside a row is the end of an associatedNodeID that was once read from Windows.
    text = re.sub(r"\r\n?", "\n", re.sub(r"\r(?=[,;]\d)", "", file.text))
    lines = [(at, row.strip()) for at, row in enumerate(text.split("\n"), 1) if row.strip(" \t,;")]
    comments = "\n".join(row for _, row in lines if row.lstrip('"').startswith("#"))
    system = re.search(r"CoordinateSystem\s*=\s*(\w+)", comments, re.IGNORECASE)
    if (space := SPACES.get(system[1].upper() if system else "RAS")) is None:
        raise file.error("the CoordinateSystem is neither RAS nor LPS.")
    listed = re.search(r"columns\s*=\s*(.*)", comments, re.IGNORECASE)
    points, labels = [], []
    for line, row in (each for each in lines if not each[1].lstrip('"').startswith("#")):
        separator = max(";\t,", key=lambda each: min(row.count(each), 3))
        cells = [cell.strip() for cell in next(csv.reader([row], delimiter=separator))]
        usual = COLUMNS if len(cells) > 11 else SLICER_3_COLUMNS
        titles = re.findall(r"\w+", (listed[1] if listed else usual).lower())
        named = dict(zip(titles, cells))
        if not named.keys() >= {*"xyz"}:
            raise file.error("a point needs x, y and z.", line)
        point = [file.number(named[axis], line) for axis in "xyz"]
        has_status = len(cells) == len(titles) + 2
        points.append([np.nan] * 3 if has_status and cells[-2] in NOT_PLACED else point)
        labels.append(named.get("label", ""))
    array = from_xy(np.reshape(points, (-1, 3)))
    shape = Shape(file.stem, array, space, landmark_names=tuple(labels) * any(labels))
    own = re.search(rf"{PREFIX}.*", comments)
    return [restored(shape, own[0] if own else "")]


def write(path: Path, shapes: Sequence[Shape]) -> None:
    (shape,) = shapes
    points = np.pad(shape.points, [(0, 0), (3 - shape.points.shape[1], 0)])
    is_missing = np.isnan(points.sum(axis=1))
    system = Space.RAS if shape.space == Space.RAS else Space.LPS
    lines = ["# Markups fiducial file version = 5.0", f"# CoordinateSystem = {system}"]
    lines.append(f"# columns = {COLUMNS}")
    fields = () if shape.space.is_patient else ("space", "spacing", "unit", "position")
    if text := remark(shape, "is_flat", "curves", *fields):
        lines.append(f"# {text}")
    for at, point in enumerate(xy_lines(points, "0", ",")):
        label = one_line(shape.landmark_names[at]) if shape.landmark_names else str(at + 1)
        label = '"{}"'.format(label.replace('"', '""')) if re.search('[",]', label) else label
        lines.append(f"{at + 1},{point},0,0,0,1,1,1,0,{label},,,{3 if is_missing[at] else 2},0")
    write_lines(path, lines)
