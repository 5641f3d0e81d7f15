"""What to measure besides the usual."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ...backend.analysis.thickness import FRONTS
from ...backend.errors import InputError

MOST_SECTORS = 100
Landmarks = Sequence[int | str]


@dataclass(frozen=True)
class Options:
    """See `measure`."""

    distances: Mapping[str, Landmarks] = field(default_factory=dict)
    angles: Mapping[str, Landmarks] = field(default_factory=dict)
    names: Sequence[str] = ()
    front: str | None = None
    sectors: int = 6
    insertion: float | None = None
    diastole: int | None = None
    systole: int | None = None

    def __post_init__(self) -> None:
        if self.sectors not in range(1, MOST_SECTORS + 1):
            raise InputError(f"A ring has 1 to {MOST_SECTORS} sectors, not {self.sectors}.")
        if self.front not in (None, *FRONTS):
            raise InputError(f"The front is one of {', '.join(FRONTS)}, not {self.front!r}.")
        if not abs(self.insertion or 0) <= 360:
            raise InputError(f"The insertion is an angle of up to 360°, not {self.insertion}.")
        for wanted, count in ((self.distances, 2), (self.angles, 3)):
            for name, landmarks in wanted.items():
                if len(landmarks) != count:
                    raise InputError(f"{name} needs {count} landmarks, not {len(landmarks)}.")

    def indices(self, name: str, landmarks: Landmarks, count: int) -> list[int]:
        """The indices of the landmarks of one distance or angle."""
        known = {own: index for index, own in enumerate(self.names)}
        indices = [known.get(each, -1) if isinstance(each, str) else each for each in landmarks]
        if not set(indices) <= set(range(count)):
            raise InputError(f"{name} names a landmark that is not one of the {count}.")
        return indices


def parse_landmarks(texts: Iterable[str]) -> dict[str, list[int]]:
    """Distances or angles as users type them, such as "width=1,5", with landmarks from 1."""
    wanted = {}
    for text in filter(str.strip, texts):
        name, _, numbers = text.rpartition("=")
        parts = numbers.replace(",", " ").split()
        if not all(part.isdecimal() for part in parts):
            raise InputError(f"Give a name and landmarks' numbers, as in width=1,5, not {text}.")
        if (name := name.strip() or "-".join(parts)) in wanted:
            raise InputError(f"Two measurements are called {name}.")
        wanted[name] = [int(part) - 1 for part in parts]
    return wanted
