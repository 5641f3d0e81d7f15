"""What DICOM headers say of their images' places. Nothing that identifies a patient leaves here."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pydicom
from pydicom.multival import MultiValue

from ..backend.errors import InputError

IDENTITY = ("SeriesInstanceUID", "StudyInstanceUID", "PatientID")
PLACES = ("ImagePositionPatient", "PerFrameFunctionalGroupsSequence")

# Where an enhanced multi-frame file keeps what a classic file has at its top.
GROUPS = {
    "ImagePositionPatient": "PlanePositionSequence",
    "ImageOrientationPatient": "PlaneOrientationSequence",
    "PixelSpacing": "PixelMeasuresSequence",
    "SliceThickness": "PixelMeasuresSequence",
    "RescaleSlope": "PixelValueTransformationSequence",
    "RescaleIntercept": "PixelValueTransformationSequence",
    "EffectiveEchoTime": "MREchoSequence",
    "TemporalPositionIndex": "FrameContentSequence",
    "NominalCardiacTriggerDelayTime": "CardiacSynchronizationSequence",
}
# What orders the images at one position, the weightiest first.
MOMENT = (
    *("EchoNumbers", "EffectiveEchoTime", "TemporalPositionIdentifier", "TemporalPositionIndex"),
    *("TriggerTime", "NominalCardiacTriggerDelayTime", "AcquisitionNumber", "InstanceNumber"),
)
Numbers = tuple[float, ...]


@dataclass(frozen=True)
class Frame:
    """One image of a file. Numbers that the header lacks are empty tuples."""

    file: Path
    number: int
    size: tuple[int, int, int]
    position: Numbers
    orientation: Numbers
    spacing: Numbers
    thickness: Numbers
    rescale: tuple[float, float]
    white: int | None
    """In MONOCHROME1, the sum of the least and the greatest value that can be stored."""
    moment: tuple[Any, ...]
    instance: int
    """The same for copies of one image."""


def group_series(files: list[Path]) -> list[tuple[int, list[Path]]]:
    """The number and the files of each series. A damaged or placeless image stands alone."""
    groups: dict[object, list[Path]] = defaultdict(list)
    numbers: dict[object, int] = {}
    for file in files:
        key: object = file
        try:
            header = _read(file, specific_tags=[*IDENTITY, *PLACES, "SeriesNumber", "Rows"])
            if "Rows" in header and any(name in header for name in PLACES):
                key = tuple(_raw(header, name) for name in IDENTITY)
                numbers[key] = int(header.get("SeriesNumber") or 0)
            elif "Rows" not in header and _holds_no_image(header):
                continue
        except Exception:  # Opening it will say what is wrong.
            pass
        groups[key].append(file)
    return sorted(((numbers.get(key, 0), each) for key, each in groups.items()), key=lambda s: s[0])


def read_frames(file: Path) -> list[Frame]:
    with discreetly(file, "it is damaged, or is not a DICOM image"):
        header = _read(file)
        kind = tuple(header.get("ImageType") or ())
        if "MOSAIC" in kind:
            raise InputError(f"{file} is a mosaic of slices. Convert it to NIfTI first.")
        count = int(header.get("NumberOfFrames") or 1)
        return [_frame(file, header, number, kind) for number in range(count)]


@contextmanager
def discreetly(file: Path, cause: str) -> Iterator[None]:
    """Replace pydicom's errors, which quote the header."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or cause
        raise InputError(f"{file} cannot be read: {cause}.") from None


def _frame(file: Path, header: Any, number: int, kind: tuple[str, ...]) -> Frame:
    own = (header.get("PerFrameFunctionalGroupsSequence") or [])[number : number + 1]
    groups = [*own, *(header.get("SharedFunctionalGroupsSequence") or [])]

    def numbers(name: str) -> Numbers:
        inner = [item for group in groups if name in GROUPS for item in group.get(GROUPS[name], [])]
        for place in [*inner, header] if "NumberOfFrames" in header else [header, *inner]:
            if (value := place.get(name)) not in (None, ""):
                return tuple(map(float, value if isinstance(value, MultiValue | list) else [value]))
        return ()

    white = None
    if header.PhotometricInterpretation == "MONOCHROME1":
        white = -1 if header.PixelRepresentation else 2**header.BitsStored - 1
    is_placed = number == 0 or bool(own)
    return Frame(
        file,
        number,
        (header.Rows, header.Columns, header.SamplesPerPixel),
        numbers("ImagePositionPatient") if is_placed else (),
        numbers("ImageOrientationPatient"),
        numbers("PixelSpacing") or numbers("ImagerPixelSpacing"),
        numbers("SliceThickness"),
        ((*numbers("RescaleSlope"), 1.0)[0], (*numbers("RescaleIntercept"), 0.0)[0]),
        white,
        (kind, *map(numbers, MOMENT), number),
        hash(_raw(header, "SOPInstanceUID")),
    )


def _read(file: Path, **options: Any) -> Any:
    return pydicom.dcmread(file, stop_before_pixels=True, force=True, **options)


def _raw(header: Any, name: str) -> object:
    """The bytes, since pydicom quotes in a warning any value that it finds malformed."""
    return header.get_item(name).value if name in header else None


def _holds_no_image(header: Any) -> bool:
    """A directory, a report or the like, as against an image that is cut short."""
    return "Image Storage" not in header.file_meta.MediaStorageSOPClassUID.name
