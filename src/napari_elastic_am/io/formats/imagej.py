"""ImageJ's ROIs, alone or as the ROI Manager's zip file."""

import zipfile
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np
from roifile import ROI_TYPE, ImagejRoi

from .landmark_set import Curve, Shape
from .naming import file_stems
from .remarks import remark, restored
from .text import File, from_xy

AREAS = (ROI_TYPE.POLYGON, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED)
LINES = (ROI_TYPE.POLYLINE, ROI_TYPE.FREELINE)
CORNER = 0.5
"""An area's vertices count from the first pixel's corner, and other points from its centre."""
LARGEST_UNPACKED = 1 << 28


def read_roi(file: File) -> list[Shape]:
    with file.path.open("rb") as stream:
        return _shapes(file, {file.stem: _roi(file, stream.read(LARGEST_UNPACKED))}.items())


def read_set(file: File) -> list[Shape]:
    with zipfile.ZipFile(file.path) as archive:
        paths = {member: PurePosixPath(member.filename) for member in archive.infolist()}
        members = [m for m, p in paths.items() if p.suffix.lower() == ".roi" and p.name[0] != "."]
        if not members:
            raise file.foreign("it holds no ImageJ ROIs.")
        if sum(member.file_size for member in members) > LARGEST_UNPACKED:
            raise file.error(f"it unpacks to over {LARGEST_UNPACKED >> 20} MB.")
        rois = [(paths[member].stem, _roi(file, archive.read(member))) for member in members]
    shapes = _shapes(file, [(roi.name or name, roi) for name, roi in rois])
    if any(len(shape.points) != 1 for shape in shapes) or any(roi.props for _, roi in rois):
        return shapes
    # One click for each ROI: together they are a specimen.
    points = np.vstack([shape.points for shape in shapes])
    if len({shape.position for shape in shapes}) > 1:
        points = np.c_[[shape.position[0] or 0 for shape in shapes], points]
        return [Shape(file.stem, points)]
    return [Shape(file.stem, points, position=shapes[0].position)]


def _roi(file: File, content: bytes) -> ImagejRoi:
    if not content.startswith(b"Iout"):
        raise file.error("this is not an ImageJ ROI.")
    try:
        return ImagejRoi.frombytes(content)
    except (TypeError, ValueError) as error:
        raise file.error("the ROI is damaged or cut short.") from error


def _shapes(file: File, rois: Collection[tuple[str, ImagejRoi]]) -> list[Shape]:
    kept = [(name, roi) for name, roi in rois if roi.n_coordinates or roi.roitype == ROI_TYPE.POINT]
    kept = kept or [(name, roi) for name, roi in rois if roi.roitype == ROI_TYPE.LINE]
    if not kept:
        raise file.error("rectangles, ovals and composite ROIs have no vertices to be landmarks.")
    if passed := len(rois) - len(kept):
        file.note(f"{passed} rectangles, ovals, lines or composite ROIs are passed over.")
    return [_shape(name, roi) for name, roi in kept]


def _shape(name: str, roi: ImagejRoi) -> Shape:
    # Through text, so that the single-precision 0.1 is not 0.10000000149.
    points = from_xy(np.reshape(roi.coordinates(), (-1, 2)).astype(str).astype(float))
    is_area = roi.roitype in AREAS
    curves = (Curve(len(points), is_area),) * (is_area or roi.roitype in LINES)
    slice_, frame = roi.z_position or roi.position, roi.t_position
    if roi.counter_positions is not None and roi.counter_positions.all():
        slice_ = int(roi.counter_positions[0])
        if np.ptp(roi.counter_positions):
            points, slice_ = np.c_[roi.counter_positions - 1.0, points], 0
    position = (slice_ - 1 if slice_ > 0 else None, frame - 1 if frame > 0 else None)
    shape = Shape(name, points - CORNER * is_area, position=position, curves=curves)
    return restored(shape, roi.props.partition("elastic-am: ")[2].partition("\n")[0])


def write_roi(path: Path, shapes: Sequence[Shape]) -> None:
    path.write_bytes(_encoded(shapes[0]))


def write_set(path: Path, shapes: Sequence[Shape]) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for stem, shape in zip(file_stems(shapes), shapes):
            archive.writestr(f"{stem}.roi", _encoded(shape))


def _encoded(shape: Shape) -> bytes:
    """A polygon or a segmented line for a shape that is one whole curve, and otherwise points."""
    points, kind = shape.points[~np.isnan(shape.points).any(axis=1), ::-1], ROI_TYPE.POINT
    if len(shape.curves) == 1 and shape.curves[0].length == len(points) == len(shape.points):
        kind = ROI_TYPE.POLYGON if shape.curves[0].closed else ROI_TYPE.POLYLINE
        shape = replace(shape, curves=())
    roi = ImagejRoi.frompoints(points + CORNER * (kind in AREAS) if len(points) else None)
    roi.roitype, roi.name = kind, shape.name
    slice_, frame = shape.position
    if frame is not None:
        roi.z_position, roi.t_position = 0 if slice_ is None else slice_ + 1, frame + 1
    elif slice_ is not None:
        roi.position = slice_ + 1
    roi.props = f"elastic-am: {remark(shape, 'space', 'spacing', 'unit', 'curves', 'missing')}\n"
    return roi.tobytes()
