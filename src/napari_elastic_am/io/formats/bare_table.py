"""Tables whose header says nothing, or that have none. They get the one that their cells imply."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from ..sheets import Grid, plain_title
from .columns import is_numeric
from .text import File

MEANINGLESS = re.compile(r"(x|v|var|col|column|dim|unnamed:)?_?\d*")
"""What R, pandas and spreadsheets call columns that have no title."""
ONE_NUMBER = re.compile(
    r"[-+−]?((\d++[.,]?\d*+|[.,]\d++)(e[-+]?\d+)?|\d{1,3}((,\d{3})+\.|([. ]\d{3})+,)\d+)",
    re.IGNORECASE,
)


def with_header(file: File, grid: Grid) -> Grid | None:
    """The grid below a header for `long_table` or `wide_table`, if it can be landmarks."""
    numeric = [(line, row) for line, row in grid.top if _is_data(row)]
    if not numeric:
        return None
    width = Counter(len(_trimmed(row)) for _, row in numeric).most_common(1)[0][0]
    start = next(line for line, row in numeric if len(row) >= width)
    above = [row for line, row in grid.top if line < start and not _is_comment(row)]
    if any(map(_is_data, above)):
        return None
    body = [(line, row) for line, row in grid.rows() if line >= start and not _is_comment(row)]
    if len(body) > 1 and body[0][1][-2:] == [str(width - n) for n in (2, 1)] and not body[0][1][0]:
        body = body[1:]  # pandas numbers the columns
    for line, row in body:
        if len(row) < width or any(row[width:]):
            if len(numeric) < len(grid.top) / 2:
                return None
            raise file.error(f"there are {len(row)} cells where other rows have {width}.", line)
    cells = list(zip(*(row[:width] for _, row in body)))
    is_text = [2 * sum(map(is_numeric, column)) <= len(column) for column in cells]
    labels = max((at + 1 for at, text in enumerate(is_text) if text), default=0)
    titles = above[-1][labels - width :] if above and len(above[-1]) >= width - 1 else []
    if len(above[-1] if above else ()) == width and any(map(ONE_NUMBER.fullmatch, titles)):
        line = max(line for line, _ in grid.top if line < start)
        raise file.error("this row is neither all titles nor all numbers.", line)
    is_unknown = sum(not MEANINGLESS.fullmatch(plain_title(title)) for title in titles) > 1
    if width - labels < 2 or (is_unknown and not file.dimensions):
        return None
    rows: list[list[str]] = [[] for _ in range(body[-1][0] + 1)]
    rows[0] = _header(cells, labels, file.dimensions)
    for line, row in body:
        rows[line] = row[:width]
    return replace(grid, content=rows, first_line=0)


def _header(cells: list[tuple[str, ...]], labels: int, dimensions: int | None) -> list[str]:
    count, first = len(cells) - labels, cells[labels]
    leading = ["specimen", *(f"column {at + 1}" for at in range(1, labels))][:labels]
    if count in (3, 4) and _counts_up(first) and dimensions != count:
        return [*leading, "landmark", *"xyz"[: count - 1]]
    if count <= 3:
        return [*leading[:-1], *["label"] * bool(labels), *"xyz"[:count]]
    if not labels and _are_whole(first) and len(set(first)) == len(first):
        is_alike = _are_whole(cells[1]) and _are_whole(cells[-1]) and not _counts_up(first)
        if not (is_alike and count % (dimensions or 2) == 0):
            leading, count = ["specimen"], count - 1
    return [*leading, *(f"coord{number}" for number in range(1, count + 1))]


def _trimmed(row: list[str]) -> list[str]:
    return row[: max(at for at, cell in enumerate(row) if cell) + 1]


def _is_comment(row: list[str]) -> bool:
    """A specimen may be called #5, and a spreadsheet's errors start so too."""
    return row[0][:1] == "#" and (row[0][1:2] in ("", " ", "#") or not _ends_in_numbers(row))


def _ends_in_numbers(row: list[str]) -> bool:
    return len(cells := _trimmed(row)) > 1 and is_numeric(cells[-1])


def _is_data(row: list[str]) -> bool:
    last = _trimmed(row)[-2:]
    return len(last) == 2 and all(map(is_numeric, last)) and not _is_comment(row)


def _are_whole(cells: tuple[str, ...]) -> bool:
    return all(re.fullmatch(r"-?\d{1,18}", cell) for cell in cells)


def _counts_up(cells: tuple[str, ...]) -> bool:
    """Whether the cells count from 0 or 1, starting again any number of times."""
    if len(cells) < 3 or not _are_whole(cells) or int(cells[0]) not in (0, 1):
        return False
    numbers = np.array(cells, int)
    return bool(
        numbers[1] > numbers[0] and ((np.diff(numbers) == 1) | (numbers[1:] == numbers[0])).all()
    )


def share_of_numbers(grid: Grid) -> float:
    """How well a separator splits the rows: a wrong one leaves numbers stuck to one another."""
    cells = [cell for _, row in grid.top for cell in row if cell]
    whole = sum(bool(ONE_NUMBER.fullmatch(cell)) for cell in cells)
    return whole / len(cells) if any(len(row) > 1 for _, row in grid.top) else 0.0
