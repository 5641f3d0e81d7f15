"""Specimens' names as files give them, and as files are called after them."""

import re
from collections import Counter
from collections.abc import Sequence

from ..names import output_stems
from .landmark_set import Shape, image_name

IMAGE_SUFFIX = re.compile(r"\.(png|jpe?g|tiff?|bmp|gif|nii|nii\.gz|dcm)$", re.IGNORECASE)
ABSOLUTE = re.compile(r"[a-z]:|/", re.IGNORECASE)
UNSAFE = re.compile(
    r'[\x00-\x1f<>:"|?*]|^[. ]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.I
)
LONGEST_PART = 200  # bytes


def is_image_name(specimen: str) -> bool:
    return bool(IMAGE_SUFFIX.search(image_name(specimen)))


def short_names(paths: Sequence[str]) -> list[str]:
    """Paths from another computer, with only as many folders as tell them apart."""
    parts = {
        p: p.replace("\\", "/").split("/") for p in paths if ABSOLUTE.match(p.replace("\\", "/"))
    }
    short: dict[str, str] = {}
    for depth in range(max(map(len, parts.values()), default=0), 0, -1):
        tails = {path: "/".join(own[-depth:]) for path, own in parts.items()}
        uses = Counter(tails.values())
        short |= {path: tail for path, tail in tails.items() if uses[tail] == 1}
    return [short.get(path, path).replace("\\", "/") for path in paths]


def natural(name: str) -> list[str | int]:
    """A key that sorts 2 before 10."""
    parts = re.split(r"(\d{1,18})", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def file_stems(shapes: Sequence[Shape]) -> list[str]:
    """A distinct path for each shape that stays inside a folder, on any system."""
    names: dict[str, None] = {}
    for shape in shapes:
        axes = [
            f"_{axis}{at}" for axis, at in zip(("slice", "frame"), shape.position) if at is not None
        ]
        parts = filter(None, re.split(r"[/\\]", shape.name + "".join(axes)))
        cut = (
            part.encode(errors="replace")[:LONGEST_PART].decode(errors="ignore") for part in parts
        )
        name = "/".join(UNSAFE.sub("_", part) for part in cut) or "_"
        names[f"{name}~{len(names)}" if name in names else name] = None
    return list(output_stems(names).values())
