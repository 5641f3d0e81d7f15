"""NTSYSpc matrices, and Landmark Editor's `.dta`: a row for each specimen, or for each point."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...backend.errors import InputError
from .landmark_set import Shape
from .matrix import MISSING_CODE, as_points
from .text import File, one_line, words, write_lines, xy_lines

MARK = r"\A(?:[ \t]*(?:[\"'].*)?\n)*+[ \t]*1[ \t]+\d+(?:[LBE][ \t]|[ \t]+\d+(?:L|[ \t].*DIM))"
HEADER = re.compile(
    r"(?P<kind>\d)\s+(?P<rows>\d{1,9})(?P<row_labels>[LBE]?)\s+(?P<columns>\d{1,9})(?P<titles>L?)"
    r"(?:\s+(?P<flag>\d)(?:\s+(?P<code>(?!DIM)\S+))?)?(?:\s+DIM\s*=\s*(?P<dimensions>\d))?"
    r"(?:\s+(?P<late_code>-?[\d.]+))?",
    re.IGNORECASE,
)


def read(file: File) -> list[Shape]:
    lines = [each for each in file.lines if each[1][0] not in "\"'"]
    start = next((at for at, (_, text) in enumerate(lines[:20]) if HEADER.match(text)), None)
    if start is None or not (header := HEADER.match(lines[start][1])):
        raise file.foreign("it has no NTS header, such as 1 20L 36 0 DIM=2.")
    (line, _), *body = lines[start:]
    if header["kind"] != "1":
        raise file.error("this is not a rectangular matrix, so it holds no landmarks.", line)
    count, width = int(header["rows"]), int(header["columns"])
    placing, titles = header["row_labels"].upper(), width * bool(header["titles"])
    cells = [(at, word) for at, text in body for word in words(text)]
    wanted = count * (width + bool(placing)) + titles
    if placing == "L" and len(cells) > wanted:  # names with spaces, each on its own line
        cells = body[:count] + [(at, word) for at, text in body[count:] for word in words(text)]
    if len(cells) != wanted or not count * width:
        raise file.error(f"{wanted} values are announced, but {len(cells)} follow.", line)
    labels = cells[:count] if placing == "L" else []
    cells = cells[len(labels) + titles :]
    if placing in ("B", "E"):
        places = slice(0 if placing == "B" else width, None, width + 1)
        labels = cells[places]
        del cells[places]
    rows = file.numbers(cells).reshape(count, width)
    if header["flag"] != "0" and (code := header["code"] or header["late_code"]):
        rows[rows == file.number(code, line)] = np.nan
    dimensions = int(header["dimensions"] or 0) or None
    names = [label for _, label in labels]
    if width in (2, 3) and dimensions in (None, width):
        points = as_points(file, rows.reshape(1, -1), width)[0]
        return [Shape(file.stem, points, landmark_names=tuple(names))]
    names = names or [file.unnamed(row, count) for row in range(count)]
    return list(map(Shape, names, as_points(file, rows, dimensions)))


def write(path: Path, shapes: Sequence[Shape]) -> None:
    points = np.array([shape.points for shape in shapes])
    if points.shape[1] == 1 < len(shapes):
        raise InputError("In NTS, specimens of one landmark each would pass for one specimen.")
    flag = f"1 {MISSING_CODE}" if np.isnan(points).any() else "0"
    header = f"1 {len(shapes)}L {points[0].size} {flag} DIM={points.shape[2]}"
    names = [re.sub(r"^[\"']|[\s,;]", "_", one_line(shape.name)) for shape in shapes]
    rows = [" ".join(xy_lines(each, str(MISSING_CODE))) for each in points]
    write_lines(path, [header, *names, *rows])
