"""Three formats that end in `.pts`: ibug's, Landmark Editor's and elastix's."""

import re
from collections.abc import Sequence
from pathlib import Path

from . import table
from .landmark_set import Shape, Space
from .matrix import MISSING_CODE, without_codes
from .text import File, words, write_lines, xy_lines

MARK = r"^[ \t]*n_points[ \t]*:|\A\s*(version[ \t]+1[.,]0|point|index)\s*\n\s*\d+[ \t]*\n"


def read(file: File) -> list[Shape]:
    lines = [each for each in file.lines if not each[1].startswith(("#", "//"))]
    texts = [text.lower() for _, text in lines]
    for at, text in enumerate(texts[:20]):
        if match := re.match(r"n_points\s*:\s*([^\s{]*)", text):
            count = file.count(match[1], lines[at][0])
            body = [(line, text.strip("{} \t")) for line, text in lines[at + 1 :]]
            body = [each for each in body if each[1] and not re.match(r"\w+\s*:", each[1])]
            return [Shape(file.stem, file.points(_counted(file, body, count)) - 1)]
    if len(lines) < 2 or not re.match(r"version|point$|index$", texts[0]):
        file.note("it has no n_points: line, so its coordinates are taken as they stand.")
        return table.read(file)
    body = lines[1:]
    if texts[1].isdecimal():
        body = _counted(file, lines[2:], file.count(texts[1], lines[1][0]))
    if not texts[0].startswith("version"):
        space = Space.LPS if texts[0] == "point" else Space.IMAGE
        return [Shape(file.stem, file.points(body), space)]
    rows = [(line, words(text) or [""]) for line, text in body]
    points = without_codes(file.points([(line, " ".join(row[1:])) for line, row in rows]))
    return [Shape(file.stem, points, landmark_names=tuple(row[0] for _, row in rows))]


def _counted(file: File, lines: list[tuple[int, str]], count: int) -> list[tuple[int, str]]:
    if len(lines) != count:
        raise file.error(f"{count} points are announced, but {len(lines)} lines follow.")
    return lines


def write(path: Path, shapes: Sequence[Shape]) -> None:
    """ibug's format for 2D, and Landmark Editor's for 3D."""
    points = shapes[0].points
    if points.shape[1] == 2:
        head = ["version: 1", f"n_points: {len(points)}", "{"]
        write_lines(path, [*head, *xy_lines(points + 1, "nan"), "}"])
    else:
        rows = (f"S{at:03} {row}" for at, row in enumerate(xy_lines(points, str(MISSING_CODE))))
        write_lines(path, ["Version 1.0", str(len(points)), *rows])
