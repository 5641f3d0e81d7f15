"""Named records, each in a JSON file that is replaced whole and never over someone else's edit."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Generic, Self, TypeVar

from pydantic import AfterValidator, BaseModel, Field, StringConstraints, ValidationError

from ..backend.errors import InputError
from ..io.atomic import replacing
from ..io.images import _natural as natural_key
from ..io.scan import reading

LOCK_SECONDS = 30


def normal(name: str) -> str:
    """One spelling of accents, whichever system the name came from."""
    return unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())


Name = Annotated[str, StringConstraints(min_length=1), AfterValidator(normal)]
FileName = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9.-]*$")]


class Conflict(InputError):
    """Someone else changed a file since it was read. Nothing has been written."""


class Part(BaseModel, frozen=True, extra="allow", allow_inf_nan=False):
    """Fields that a later release adds survive being read and saved by this one."""

    def __init__(self, /, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            raise InputError(f"{type(self).__name__}: {_problem(error)}") from None

    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]

    def replace(self, **changes: Any) -> Self:
        """A checked copy with other values."""
        return type(self)(**dict(self) | changes)


class Record(Part, frozen=True):
    """`revision` tells which content of its file a record stems from. A new one has none."""

    name: Name
    revision: str = Field(default="", exclude=True, repr=False)


Kind = TypeVar("Kind", bound=Record)


class Shelf(Mapping[str, Kind], Generic[Kind]):
    """A folder of records by name, in natural order. Every access reads the disk."""

    def __init__(self, root: Path, folder: str, kind: type[Kind], noun: str) -> None:
        self._root, self._kind, self.noun = root, kind, noun
        self.folder = root / folder

    def __getitem__(self, name: str) -> Kind:
        if (record := self.get(name)) is None:
            raise _Absent(f"{self._root} has no {self.noun} called {name}.")
        return record

    def get(self, name: str, default: Any = None) -> Any:
        path = self.path(name)
        return read_record(path, self._kind) if path.exists() else default

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.path(name).exists()

    def __iter__(self) -> Iterator[str]:
        return iter(self.read_all())

    def __len__(self) -> int:
        return len(self._files())

    def path(self, name: str) -> Path:
        return self.folder / f"{file_key(name)}.json"

    def read_all(self, problems: list[str] | None = None) -> dict[str, Kind]:
        """Every record. Given `problems`, damaged files are noted there and passed over."""
        records = []
        for file in self._files():
            try:
                records.append(read_record(self.folder / file, self._kind))
            except InputError as error:
                if problems is None:
                    raise
                problems.append(str(error))
        return {each.name: each for each in sorted(records, key=lambda r: natural_key(r.name))}

    def save(self, record: Kind, *, overwrite: bool = False) -> Kind:
        """Write a new record, or a changed one whose file is still as it was read.

        Returns the record as saved, which is the one to change next.
        """
        path, content = self.path(record.name), _content(record)
        with locked(self._root):
            if not overwrite and path.exists() and digest(path.read_bytes()) != record.revision:
                what = f"{self.noun} {record.name}"
                raise Conflict(
                    f"Someone else has changed the {what} in {self._root}, so this change was not "
                    "saved. Load it again."
                    if record.revision
                    else f"{self._root} already has the {what}."
                )
            write_record(path, record)
        return record.model_copy(update={"revision": digest(content)})

    def remove(self, name: str) -> None:
        path = self.path(self[name].name)
        with locked(self._root):
            path.unlink(missing_ok=True)

    def _files(self) -> list[str]:
        if not self.folder.is_dir():
            return []
        with reading(self.folder), os.scandir(self.folder) as entries:
            return [each.name for each in entries if _RECORD_FILE.fullmatch(each.name)]


class _Absent(InputError, KeyError):
    __str__ = InputError.__str__


_RECORD_FILE = re.compile(r"[a-z0-9-]+-[0-9a-f]{12}\.json")


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def file_key(name: str) -> str:
    """A file name that any system accepts, and that no other name shares."""
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    words = "-".join(re.findall("[a-z0-9]+", letters))[:40] or "x"
    return f"{words}-{digest(normal(name).encode())}"


Stored = TypeVar("Stored", bound=Part)


def read_record(path: Path, kind: type[Stored]) -> Stored:
    with reading(path):
        content = path.read_bytes()
    try:
        record = kind.model_validate_json(content)
    except ValidationError as error:
        raise InputError(f"{path} is damaged: {_problem(error)}") from None
    if isinstance(record, Record):
        return record.model_copy(update={"revision": digest(content)})
    return record


def write_record(path: Path, record: Part) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(_content(record))


@contextmanager
def writing(root: Path) -> Iterator[None]:
    """Put a full disk or a read-only folder into the user's words."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"The change could not be saved in {root}: {error.strerror or error}. "
            "What was saved before is unharmed."
        ) from error


@contextmanager
def locked(root: Path) -> Iterator[None]:
    """Keep other writers out. The system lifts the lock if its holder is killed."""
    from filelock import FileLock

    with writing(root), FileLock(root / ".lock").acquire(LOCK_SECONDS, poll_interval=0.002):
        yield


def _content(record: Part) -> bytes:
    return record.model_dump_json().encode() + b"\n"


def _problem(error: ValidationError) -> str:
    first = error.errors()[0]
    place = "/".join(map(str, first["loc"]))
    message = first["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{message}, at {place}." if place else f"{message}."
