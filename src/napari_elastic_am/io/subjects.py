"""Which subject each image shows."""

import re
from collections.abc import Collection
from pathlib import Path

from ..backend.errors import InputError
from .names import ImageIndex
from .sheets import read_sheet

TITLES = dict.fromkeys(("specimen", "image", "file", "filename"), "specimen") | dict.fromkeys(
    ("subject", "subject_id", "participant_id", "participant", "patient", "person"), "subject"
)
BIDS_SUBJECT = re.compile(r"(?:^|/)(sub-[^/_.]+)", re.IGNORECASE)


def subject_in_name(specimen: str) -> str:
    """The `sub-*` that begins a folder's or the file's name, or else the whole name."""
    match = BIDS_SUBJECT.search(specimen)
    return match[1].lower() if match else specimen


def read_subjects(
    path: Path, needed: Collection[str], others: Collection[str] = ()
) -> dict[str, str]:
    """The subject of each `needed` image, joined by name. The table may also list `others`."""
    sheet = read_sheet(path, TITLES, ("specimen", "subject"))
    index = ImageIndex([*needed, *others])
    subjects: dict[str, str] = {}
    spellings: dict[str, str] = {}
    for row, (name, given) in enumerate(zip(sheet.columns["specimen"], sheet.columns["subject"])):
        if given and (image := index.for_specimen(name)):
            subject = spellings.setdefault(given.casefold(), given)
            if subjects.setdefault(image, subject) != subject:
                raise sheet.error(row, f"{image} already has the subject {subjects[image]}.")
    for image in needed:
        if image not in subjects:
            raise InputError(f"{path} gives no subject for {image}.")
    return subjects
