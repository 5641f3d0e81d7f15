"""What the readers and writers of text formats share."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError

from ...backend.errors import InputError
from ...backend.geometry.template import Chain
from ...backend.types import Floats
from ..sheets import MISSING, NUMBER, plain_numbers, read_text

LONG_SUFFIX = re.compile(r"(\.mrk)?\.[^.]*$", re.IGNORECASE)
Schema = TypeVar("Schema", bound=BaseModel)


class NotLandmarks(InputError):
    """The file is something else, as opposed to a landmark file with a fault."""


class File:
    """A landmark file that is being read."""

    def __init__(self, path: Path, name: str = "", dimensions: int | None = None) -> None:
        self.path = path
        self.stem = LONG_SUFFIX.sub("", name or path.name)
        """The name of a specimen that the file does not name."""
        self.dimensions = dimensions
        """The user's word, for files that leave it open."""
        self.notes: list[str] = []
        self.is_bare = False
        """Whether it is a table of numbers in which nothing says that they are coordinates."""

    @cached_property
    def text(self) -> str:
        return read_text(self.path)

    @cached_property
    def plain_text(self) -> str:
        """The text with one kind of line end."""
        return self.text.replace("\r\n", "\n").replace("\r", "\n")

    @property
    def head(self) -> str:
        """Enough of the text to tell formats apart."""
        return self.plain_text[:20_000]

    @cached_property
    def lines(self) -> list[tuple[int, str]]:
        return numbered(self.plain_text)

    def error(self, problem: str, line: int | None = None) -> InputError:
        return InputError(f"{self.path}{f', line {line}' if line else ''}: {problem}")

    def foreign(self, problem: str) -> InputError:
        if vars(self).get("text") == "":
            problem = "no landmarks were found. It is empty, or has to be saved as UTF-8 text."
        return NotLandmarks(f"{self.path}: {problem}")

    def json(self, *keys: str) -> dict[str, Any]:
        """The file as a JSON object that has one of these keys."""
        content = json.loads(self.text) if any(f'"{key}"' in self.text for key in keys) else None
        if not isinstance(content, dict) or not content.keys() & set(keys):
            raise self.foreign(f"it is not a JSON object with {' or '.join(keys)}.")
        return content

    def checked(self, schema: type[Schema], content: object) -> Schema:
        try:
            return schema.model_validate(content)
        except ValidationError as error:
            problem = error.errors()[0]
            place = "/".join(map(str, problem["loc"])) or "its top"
            raise self.error(f"at {place}: {problem['msg']}.") from None

    def note(self, text: str) -> None:
        self.notes.append(f"{self.path}: {text}")

    def unnamed(self, row: int, count: int) -> str:
        """The name of a nameless specimen, in a file of `count`."""
        return self.stem if count == 1 else f"{self.stem}_{row + 1}"

    def count(self, word: str, line: int) -> int:
        if not re.fullmatch(r"\d{1,9}", word := word.strip()):
            raise self.error(f"{word[:40]!r} is not a count.", line)
        return int(word)

    def number(self, word: str, line: int | None = None) -> float:
        """A number with either decimal mark. NaN if the word says that it is missing."""
        text = word.strip().lower().replace("−", "-").replace(",", ".")
        if text in MISSING:
            return np.nan
        if not NUMBER.fullmatch(text) or np.isinf(value := float(text)):
            raise self.error(f"{word[:40]!r} is not a number.", line)
        return value

    def numbers(self, cells: Sequence[tuple[int, str]]) -> Floats:
        """A number for each line's number and word."""
        plain = plain_numbers([word for _, word in cells])
        return np.array([self.number(word, at) for at, word in cells]) if plain is None else plain

    def points(self, lines: Sequence[tuple[int, str]]) -> Floats:
        """A point from each line of x y or x y z, in array order."""
        if not lines:
            return np.empty((0, 2))
        rows = [(line, words(text)) for line, text in lines]
        width = len(rows[0][1])
        for line, row in rows:
            if len(row) != width or width not in (2, 3):
                wanted = width if width in (2, 3) else "2 or 3"
                raise self.error(f"{' '.join(row)[:40]!r} is not {wanted} coordinates.", line)
        return from_xy([[self.number(word, line) for word in row] for line, row in rows])


def words(line: str) -> list[str]:
    """Split at spaces and semicolons, and at commas that cannot be decimal marks."""
    parts = re.sub(r",?\s+|;", " ", line).split()
    return re.split(r"[,\s]+", " ".join(parts)) if len(parts) == 1 or "." in line else parts


def numbered(text: str, first: int = 1) -> list[tuple[int, str]]:
    """Each line's number and text, without what a spreadsheet pads it with, unless it is empty."""
    lines = enumerate(text.split("\n"), first)
    return [(at, kept) for at, line in lines if (kept := line.strip(" \t,;\x1a"))]


def chains(edges: Iterable[tuple[int, int]], count: int) -> tuple[Chain, ...]:
    """The edges between `count` landmarks, joined where one starts at the end of the last."""
    found: list[list[int]] = []
    for start, end in edges:
        if start != end and 0 <= start < count and 0 <= end < count:
            found += [[start]] * (not found or found[-1][-1] != start)
            found[-1].append(end)
    return tuple(map(tuple, found))


def from_xy(points: Floats | Sequence[Sequence[float | None]]) -> Floats:
    """Points in array order. One that lacks a coordinate is missing."""
    array = np.array(points, float)[..., ::-1]
    array[~np.isfinite(array).all(axis=-1)] = np.nan
    return array


def xy_lines(points: Floats, missing: str, separator: str = " ") -> list[str]:
    """A line of x y or x y z for each point."""
    form = separator.join(["%.15g"] * points.shape[1])
    rows = (points[:, ::-1] + 0.0).tolist()
    return [(form % tuple(row)).replace("nan", missing) for row in rows]


def one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f]", " ", text)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """With Windows line ends, which the programs of that system need and the others accept."""
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\r\n") as file:
        file.writelines(f"{line}\n" for line in lines)
