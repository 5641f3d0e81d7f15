"""Writing a file so that it is either whole or unchanged."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL = ".partial-"
"""How the name of a file starts until it is whole."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path, with the same suffixes, that takes the place of `path` on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f"{PARTIAL}{uuid.uuid4().hex[:8]}{''.join(path.suffixes[-2:])}")
    try:
        yield temporary
        if path.exists():  # A power cut must not swap old data for data that was never written.
            with temporary.open("r+b") as file:
                os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
