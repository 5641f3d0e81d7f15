"""What an analysis gives: tables and figures, with the method and settings behind them."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...backend.errors import InputError
from ...backend.types import Progress
from ...figures.paper import FORMATS, save_figure
from ...io.atomic import replacing
from ...io.tables import write_table
from ...io.workbooks import write_workbook
from ..results import program_version

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Table = list[dict[str, Any]]
WRITTEN = re.compile(r"^file: ([a-z_]+\.(?:csv|svg|pdf|png))$", re.MULTILINE)


@dataclass(eq=False, repr=False)
class Result(Mapping[str, Table]):
    """Tables by name. Each is a list of rows, as `pandas.DataFrame` takes.

    Attributes
    ----------
    notes
        What was assumed or left out, for the user to read.
    findings
        The main figures, as sentences.
    figures
        By name, functions that each draw a matplotlib figure.
    """

    name: str
    methods: list[str]
    settings: dict[str, object]
    notes: list[str]
    findings: list[str] = field(default_factory=list)
    tables: dict[str, Table] = field(default_factory=dict)
    figures: dict[str, Callable[[], Figure]] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Table:
        return self.tables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.tables)

    def __len__(self) -> int:
        return len(self.tables)

    def __repr__(self) -> str:
        return "\n".join(self.findings) or f"Result({', '.join({**self.tables, **self.figures})})"

    def extend(self, other: Result) -> None:
        self.methods += other.methods
        self.settings |= other.settings
        self.notes += [note for note in other.notes if note not in self.notes]
        self.findings += other.findings
        self.tables |= other.tables
        self.figures |= other.figures

    def grid(self, name: str) -> tuple[list[str], Iterator[list[Any]]]:
        """A table's column names, and its cells."""
        columns = list(dict.fromkeys(column for row in self[name] for column in row))
        return columns, ([row.get(column) for column in columns] for row in self[name])

    @property
    def statement(self) -> list[tuple[str, object]]:
        """All that a methods section needs."""
        return [
            ("program", f"napari-elastic-am {program_version()}"),
            *(("method", method) for method in self.methods),
            *self.settings.items(),
            *(("finding", finding) for finding in self.findings),
            *(("note", note) for note in self.notes),
        ]

    def save(
        self,
        path: str | PathLike[str],
        *,
        formats: Collection[str] = FORMATS,
        overwrite: bool = False,
        progress: Progress | None = None,
    ) -> None:
        """Write a workbook if `path` ends in .xlsx, or else a folder of tables and figures."""
        path = Path(path)
        if unknown := set(formats) - set(FORMATS):
            raise InputError(f"Figures are {', '.join(FORMATS)}, and not {min(unknown)}.")
        earlier = self.earlier(path, formats)
        if earlier and not overwrite:
            raise InputError(f"{earlier[0]} exists. Choose another place, or add --overwrite.")
        if is_workbook(path):
            sheets = {name: self.grid(name) for name in self}
            write_workbook(path, {**sheets, "method": (["item", "value"], self.statement)})
            return
        for name in self:
            write_table(path / f"{name}.csv", *self.grid(name), digits=10)
        for done, (name, draw) in enumerate(self.figures.items()):
            if progress:
                progress(done, len(self.figures))
            save_figure(draw(), *(path / f"{name}.{suffix}" for suffix in formats))
        files = self._files(formats)
        for stale in earlier:
            if stale.name not in files and stale != statement_path(path, self.name):
                stale.unlink()
        lines = [*self.statement, *(("file", name) for name in files)]
        text = "".join(f"{key}: {' '.join(str(value).split())}\n" for key, value in lines)
        with replacing(statement_path(path, self.name)) as temporary:
            temporary.write_text(text, encoding="utf-8", errors="backslashreplace")

    def earlier(self, path: Path, formats: Collection[str] = FORMATS) -> list[Path]:
        """What saving would replace, with the rest of this analysis's earlier results there."""
        if is_workbook(path):
            return [path] * path.exists()
        statement, names = statement_path(path, self.name), self._files(formats)
        if statement.is_file():
            names += WRITTEN.findall(statement.read_text(encoding="utf-8", errors="replace"))
        paths = dict.fromkeys([*(path / name for name in names), statement])
        return [each for each in paths if each.exists()]

    def _files(self, formats: Collection[str]) -> list[str]:
        figures = [f"{name}.{suffix}" for name in self.figures for suffix in formats]
        return [*(f"{name}.csv" for name in self), *figures]


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def statement_path(folder: Path, name: str) -> Path:
    return folder / f"{name}_method.txt"
