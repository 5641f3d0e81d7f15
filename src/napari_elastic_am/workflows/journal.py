"""What a batch has finished, kept on disk so that it can go on after being killed."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from ..backend.errors import InputError
from .results import Record

BY_LABEL = ("areas", "volumes")
SCHEMA = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS specimens (name TEXT PRIMARY KEY, stamp TEXT, mask TEXT);
CREATE TABLE IF NOT EXISTS records (name TEXT, fields TEXT, landmarks BLOB);
CREATE INDEX IF NOT EXISTS by_name ON records (name);
"""


class Journal:
    """Each specimen's records, entered all at once from any thread.

    Names are stored as JSON, since those of files need not be valid text.
    """

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self._lock = database, threading.Lock()

    def clear(self) -> None:
        with self._database as database:
            database.execute("DELETE FROM specimens")
            database.execute("DELETE FROM records")

    def finished(self) -> dict[str, tuple[str, str | None]]:
        """For each specimen: the stamp that its files had, and the name of its mask."""
        rows = self._database.execute("SELECT * FROM specimens")
        return {json.loads(name): (stamp, json.loads(mask)) for name, stamp, mask in rows}

    def add(self, specimen: str, stamp: str, mask: str | None, records: list[Record]) -> None:
        name = json.dumps(specimen)
        with self._lock, self._database as database:
            database.execute("DELETE FROM records WHERE name = ?", [name])
            database.executemany(
                "INSERT INTO records VALUES (?, ?, ?)", ((name, *_pack(each)) for each in records)
            )
            database.execute(
                "REPLACE INTO specimens VALUES (?, ?, ?)", [name, stamp, json.dumps(mask)]
            )

    def records(self, specimen: str) -> Iterator[Record]:
        query = "SELECT fields, landmarks FROM records WHERE name = ? ORDER BY rowid"
        return (_unpack(*row) for row in self._database.execute(query, [json.dumps(specimen)]))


@contextmanager
def open_journal(path: Path) -> Iterator[Journal]:
    """Hold the journal, and with it the folder, until the block ends or the process dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=0.5, check_same_thread=False)) as database:
            database.executescript(SCHEMA)
            yield Journal(database)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname == "SQLITE_BUSY":
            raise InputError(f"Another batch is writing to {path.parent}.") from None
        raise InputError(f"The batch's journal {path} cannot be used: {error}.") from None


def _pack(record: Record) -> tuple[str, bytes]:
    points = np.empty(0) if record.landmarks is None else record.landmarks.astype("<f8")
    sizes = {name: list(getattr(record, name).items()) for name in BY_LABEL}
    fields = vars(record) | {"landmarks": points.shape, **sizes}
    return json.dumps(fields, default=float), points.tobytes()


def _unpack(text: str, points: bytes) -> Record:
    fields = json.loads(text)
    fields |= {name: tuple(value) for name, value in fields.items() if isinstance(value, list)}
    landmarks = np.frombuffer(points, "<f8").reshape(fields["landmarks"]) if points else None
    fields |= {"landmarks": landmarks, **{name: dict(fields[name]) for name in BY_LABEL}}
    return Record(**fields)
