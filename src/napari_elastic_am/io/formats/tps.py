"""TPS, from tpsDig and most other morphometric programs. Its y points up."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from ...backend.types import Floats
from ..sheets import plain_numbers
from .landmark_set import Curve, Shape, Space, image_name
from .naming import is_image_name, short_names
from .remarks import PREFIX, remark, restored
from .text import File, numbered, one_line, write_lines, xy_lines

MARK = r"^[ \t\"]*LM3?[ \t]*=[ \t]*\d+([ \t]+[a-z]\S*)?[ \t\",;]*$"
KEYWORD = re.compile(r"\n[ \t\"]*+([A-Za-z]\w{0,30})[ \t]*=(.*)")
UNREAD_OUTLINES = ("CHAIN", "RADII", "RADIIXY")
OWN_FIELDS = ("IMAGE", "SCALE", "CURVES", "OUTLINES")


@dataclass
class _Record:
    parts: list[Floats]
    label: str
    curves: list[Curve] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)
    scale: float = np.nan
    remark: str = ""


def read(file: File) -> list[Shape]:
    records = _records(file)
    images = short_names([record.fields.get("IMAGE", "") for record in records])
    shapes = []
    for row, (record, image) in enumerate(zip(records, images)):
        identifier = record.fields.get("ID", "") or record.label
        name = identifier if not image or image_name(identifier) == image else image
        parts = [part for part in record.parts if len(part)] or record.parts
        if len({part.shape[1] for part in parts}) > 1:
            raise file.error(f"{name or f'specimen {row + 1}'} has both 2D and 3D points.")
        points = np.concatenate(parts)
        points[(points == -1).all(axis=1)] = np.nan
        metadata = {key: text for key, text in record.fields.items() if key not in OWN_FIELDS}
        if metadata.get("ID") == name:
            del metadata["ID"]
        shape = Shape(
            name or file.unnamed(row, len(records)),
            points,
            Space.Y_UP if points.shape[1] == 2 else Space.IMAGE,
            (record.scale,) * points.shape[1] if record.scale > 0 else None,
            curves=tuple(record.curves),
            metadata=metadata,
        )
        shapes.append(restored(shape, record.remark))
    return shapes


def _records(file: File) -> list[_Record]:
    preamble, *pieces = KEYWORD.split("\n" + file.plain_text)
    records: list[_Record] = []
    line, is_closed = preamble.count("\n") + 1, False
    leading: dict[str, str] = {}  # names that stand above their LM= line, if the first does
    for key, value, block in zip(pieces[::3], pieces[1::3], pieces[2::3]):
        key, value = key.upper(), value.strip(' \t",;') if "{" not in value else value.strip()
        if key in ("LM", "LM3"):
            count, label = [*value.split(maxsplit=1), "", ""][:2]
            points = _points(file, file.count(count, line), block, line, 3 if key == "LM3" else 2)
            records.append(_Record([points], label, fields={k: v for k, v in leading.items() if v}))
            is_closed, leading = False, dict.fromkeys(leading, "")
        elif key in leading or (not records and key in ("ID", "IMAGE")):
            leading[key] = value
        elif not records:
            pass
        elif key == "POINTS":
            points = _points(
                file, file.count(value, line), block, line, records[-1].parts[0].shape[1]
            )
            records[-1].parts.append(points)
            records[-1].curves += [Curve(len(points), is_closed)] * bool(len(points))
        elif key in UNREAD_OUTLINES:
            file.note(f"outlines given as {key} are passed over.")
        elif key != "COMMENT" and (stray := re.search(r"^[ \t]*[-+.\d]+\s+[-+.\d]", block, re.M)):
            at = line + block.count("\n", 0, stray.start())
            raise file.error("these points have no LM= or POINTS= line above them.", at)
        elif key == "SCALE":
            records[-1].scale = file.number(value, line)
        elif value.startswith(PREFIX):
            records[-1].remark = value
        else:
            is_closed = {"OUTLINES": True, "CURVES": False}.get(key, is_closed)
            records[-1].fields[key] = value
        line += block.count("\n") + 1
    if not records:
        raise file.foreign("it has no LM= line, with which each specimen of a TPS file starts.")
    return records


def _points(file: File, count: int, block: str, line: int, width: int) -> Floats:
    words = block.replace(",", ".").split()
    is_plain = len(words) == count * width and block.strip().count("\n") in (0, count - 1)
    if is_plain and (values := plain_numbers(words)) is not None:
        return values.reshape(count, width)[:, ::-1]
    lines = [each for each in numbered(block, line) if each[1][0] not in "#'\""]
    if len(lines) != count:
        raise file.error(f"{count} points are announced, but {len(lines)} lines follow.", line)
    return file.points(lines)


def write(path: Path, shapes: Sequence[Shape]) -> None:
    write_lines(path, (line for shape in shapes for line in _lines(shape)))


def _lines(shape: Shape) -> Iterator[str]:
    points = shape.points.copy()
    points[(points == -1).all(axis=1)] -= 1e-12  # a real point that would pass for a missing one
    fixed, *parts = replace(shape, points=points).parts
    is_flat = points.shape[1] == 2
    yield f"{'LM' if is_flat else 'LM3'}={len(fixed)}"
    yield from xy_lines(fixed, "-1")
    for closed, run in groupby(zip(shape.curves, parts), key=lambda each: each[0].closed):
        curves = [part for _, part in run]
        yield f"{'OUTLINES' if closed else 'CURVES'}={len(curves)}"
        for curve in curves:
            yield f"POINTS={len(curve)}"
            yield from xy_lines(curve, "-1")
    identifier = shape.metadata.get("ID")
    if identifier or is_image_name(shape.name):
        yield f"IMAGE={one_line(image_name(shape.name))}"
    yield f"ID={one_line(identifier or shape.name)}"
    fields = ["unit", "position"]
    if shape.spacing and len(set(shape.spacing)) == 1:
        yield f"SCALE={shape.spacing[0]:.15g}"
    else:
        fields.append("spacing")
    for key in ("VARIABLES", "COMMENT"):
        if text := shape.metadata.get(key):
            yield f"{key}={one_line(text)}"
    fields += ["space"] * (shape.space != (Space.Y_UP if is_flat else Space.IMAGE))
    if text := remark(shape, *fields):
        yield f"COMMENT={text}"
