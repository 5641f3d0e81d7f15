"""3D Slicer's `.mrk.json`. A point list and the curves after it are one specimen."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, BeforeValidator

from ...backend.types import Floats
from .landmark_set import HALF_TURN, MILLIMETRES, Curve, Shape, Space
from .remarks import remark, restored
from .text import File, from_xy

MARK = r'"markups"\s*:'
SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/"
    "Schema/markups-schema-v1.0.3.json#"
)
KINDS = ("Fiducial", "Curve", "ClosedCurve", "Line", "Angle")
Status = Literal["defined", "undefined", "preview", "missing"]


class _Point(BaseModel, coerce_numbers_to_str=True):
    label: str = ""
    position: tuple[float, float, float] | Literal[""] | tuple[()] | None = None
    positionStatus: Annotated[Status, BeforeValidator(lambda s: str(s).strip().lower())] = "defined"


class _Markup(BaseModel):
    type: str = "Fiducial"
    name: str = ""
    coordinateSystem: Literal["LPS", "RAS"] = "LPS"
    coordinateUnits: str | tuple[str, str, str] = "mm"
    controlPoints: list[_Point] = []
    elasticAm: str = ""


class _Markups(BaseModel):
    markups: list[_Markup]


def read(file: File) -> list[Shape]:
    markups = file.checked(_Markups, file.json("markups")).markups
    for kind in {markup.type for markup in markups} - set(KINDS):
        file.note(f"a markup of the type {kind} is passed over.")
    markups = [markup for markup in markups if markup.type in KINDS and markup.controlPoints]
    if sum(markup.type == "Fiducial" for markup in markups) == 1:
        markups.sort(key=lambda markup: markup.type != "Fiducial")
    groups: list[list[_Markup]] = []
    for markup in markups:
        groups += [[]] * (markup.type == "Fiducial" or not groups)
        groups[-1].append(markup)
    shapes = []
    for row, group in enumerate(groups):
        first = group[0]
        labels = tuple(point.label for markup in group for point in markup.controlPoints)
        shape = Shape(
            (len(groups) > 1 and first.name) or file.unnamed(row, len(groups)),
            np.vstack([_points(file, markup, first.coordinateSystem) for markup in group]),
            Space(first.coordinateSystem),
            landmark_names=labels * any(labels),
            curves=tuple(
                Curve(len(markup.controlPoints), markup.type == "ClosedCurve")
                for markup in group
                if markup.type != "Fiducial"
            ),
        )
        shapes.append(restored(shape, first.elasticAm))
    return shapes


def _points(file: File, markup: _Markup, system: str) -> Floats:
    unit = markup.coordinateUnits
    if (unit := unit if isinstance(unit, str) else unit[0]) not in MILLIMETRES:
        raise file.error(f"the unit {unit!r} is none of {', '.join(MILLIMETRES)}.")
    positions = [
        point.position if point.position and point.positionStatus == "defined" else [np.nan] * 3
        for point in markup.controlPoints
    ]
    turn = 1 if markup.coordinateSystem == system else HALF_TURN
    return from_xy(positions) * MILLIMETRES[unit] * turn


def write(path: Path, shapes: Sequence[Shape]) -> None:
    (shape,) = shapes
    labels = iter(shape.landmark_names or map(str, range(1, len(shape.points) + 1)))
    kinds = ["Fiducial", *("ClosedCurve" if curve.closed else "Curve" for curve in shape.curves)]
    markups: list[dict[str, Any]] = [
        {
            "type": kind,
            "coordinateSystem": Space.RAS if shape.space == Space.RAS else Space.LPS,
            "coordinateUnits": "mm",
            "controlPoints": [_control_point(next(labels), point) for point in part],
        }
        for kind, part in zip(kinds, shape.parts)
        if len(part)
    ]
    fields = () if shape.space.is_patient else ("space", "spacing", "unit", "position")
    if markups and (text := remark(shape, "is_flat", *fields)):
        markups[0]["elasticAm"] = text
    path.write_text(json.dumps({"@schema": SCHEMA, "markups": markups}, indent=1))


def _control_point(label: str, point: Floats) -> dict[str, object]:
    is_missing = np.isnan(point).any()
    position = [0.0] * 3 if is_missing else [*point[::-1].tolist(), 0.0][:3]
    status = "undefined" if is_missing else "defined"
    return {"label": label, "position": position, "positionStatus": status}
