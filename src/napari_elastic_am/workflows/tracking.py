"""Carrying outlines through time, or through slices."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from uuid import UUID, uuid4

import numpy as np

from ..backend.errors import InputError
from ..backend.fitting.quality import ASTRAY
from ..backend.fitting.tracking import Tracker
from ..backend.fitting.tracking_keys import fill
from ..backend.geometry.mesh import build_mesh
from ..backend.geometry.missing import complete, complete_all
from ..backend.geometry.outlines import lay_on
from ..backend.geometry.template import Template
from ..backend.models.picture import Picture
from ..backend.types import Array, Floats, Progress
from ..io.scan import Slices
from .fit import Fit
from .inputs import MOST_LANDMARKS, Spacing, as_image, as_landmarks, as_spacing
from .model import Model
from .threads import serial_blas

Frames = Callable[[int], Array]


@dataclass(frozen=True, eq=False)
class TrackedFit(Fit):
    """Its landmarks mark the same tissue as those of all fits with the same `track`."""

    track: UUID | None = field(default=None, repr=False)

    @property
    def _least_sound(self) -> float:
        """Its quality says whether the object was kept hold of, and estimates no Dice."""
        return ASTRAY


def track(
    frames: Array | Sequence[Array],
    masks: Mapping[int, Array] | None = None,
    landmarks: Mapping[int, Floats] | None = None,
    template: Template | None = None,
    model: Model | None = None,
    cyclic: bool = False,
    spacing: Spacing = None,
    progress: Progress | None = None,
) -> list[Fit]:
    """Carry the outlines of some frames to all the others. The landmarks follow the tissue.

    Parameters
    ----------
    frames
        Images of one size, in order: the frames of a film, or the slices of a volume.
    masks
        Label images, by frame from 0. A blank one says that its frame lacks the structure.
    landmarks
        (p, 2) array indices, by frame. With a model, other frames may have masks.
    template
        How the landmarks are joined. Without it or a model, they are free.
    model
        Gives the mesh, and helps to place the outlines. With no frame given, it finds the first.
    cyclic
        Whether the first frame follows the last, as in a heartbeat.
    spacing
        A pixel's size in millimetres: one number, or (row, column).
    progress
        Called with the steps done and their total. It stops the job by raising.

    Returns
    -------
    list of Fit
        One for each frame, all with the same mesh. The given frames keep their outlines.
    """
    count, known = len(frames), as_spacing(spacing)
    pixel = np.ones(2) if known is None else known
    masks = {_frame_number(i, count): np.asarray(mask) for i, mask in (masks or {}).items()}
    landmarks = {_frame_number(i, count): points for i, points in (landmarks or {}).items()}
    _check_arguments(count, masks, landmarks, template, model)
    rows, columns = as_image(frames[0], "Frame 0").shape[:2]

    def frame(index: int) -> Array:
        image = as_image(frames[index], f"Frame {index}")
        if image.shape[:2] != (rows, columns):
            raise InputError(f"Frame {index} is not {rows} by {columns} pixels, as frame 0 is.")
        return image

    for index, mask in masks.items():
        if mask.shape != (rows, columns):
            raise InputError(f"Frame {index} has size {rows, columns}, but its mask {mask.shape}.")
    drawn = {index: mask for index, mask in masks.items() if mask.any()}
    if masks and not (drawn or landmarks):
        raise InputError("Every mask is empty. Outline the structure in at least one frame.")

    with serial_blas():
        if model:
            mesh, keys = model.engine.mesh, _model_keys(model, frame, drawn, landmarks, known)
        else:
            template, keys = _own_keys(drawn, landmarks, template, pixel)
            mesh = build_mesh(template, complete_all(np.array([*keys.values()])))
        tracker = Tracker(mesh, pixel, model.engine if model else None)
        film = Slices(frame, range(count))
        return carry(tracker, film, keys, masks.keys(), cyclic, known is not None, progress)


def carry(
    tracker: Tracker,
    frames: Sequence[Array],
    keys: Mapping[int, Floats],
    masked: Collection[int],
    cyclic: bool,
    calibrated: bool,
    progress: Progress | None,
) -> list[Fit]:
    """`track` on a given mesh. `keys` are physical landmarks, NaN where they are missing.

    The `masked` frames came as masks. One that has no key was blank.
    """
    mesh, pixel, count = tracker.mesh, tracker.pixel, len(frames)
    starts = {index: complete(points, mesh.landmarks) for index, points in keys.items()}
    for index, points in starts.items():
        picture = Picture(frames[index], pixel, points)
        if picture.share_in_view(points) < 0.5:
            raise InputError(f"Frame {index} has most of its landmarks outside the image.")
        if picture.is_blank:
            raise InputError(f"Frame {index} is constant or NaN all around its outline.")
    found = fill(tracker, frames, starts, masked, cyclic, progress or (lambda *_: None))

    absent = dict.fromkeys(masked, frozenset(region.label for region in mesh.template.regions))
    absent |= {index: _absent(mesh.template, points) for index, points in keys.items()}
    size = (float(pixel[0]), float(pixel[1])) if calibrated else None
    shape, run = (int(picture.shape[0]), int(picture.shape[1])), uuid4()
    return [
        TrackedFit(vertices / pixel, quality, shape, size, mesh, absent=absent[nearest], track=run)
        for (vertices, quality), nearest in zip(found, _nearest([*absent], count, cyclic))
    ]


def _frame_number(index: int, count: int) -> int:
    if index not in range(-count, count):
        raise InputError(f"Frame {index} is outlined, but there are {count}, counted from 0.")
    return int(index) % count


def _check_arguments(
    count: int,
    masks: Mapping[int, Array],
    landmarks: Mapping[int, Floats],
    template: Template | None,
    model: Model | None,
) -> None:
    if not count:
        raise InputError("There are no frames to track through.")
    if not (masks or landmarks or model):
        raise InputError("Outline at least one frame, or give a model.")
    if masks and landmarks and (not model or masks.keys() & landmarks.keys()):
        raise InputError("Give either masks or landmarks. With a model, either for each frame.")
    if template and masks and not model:
        raise InputError("A template goes with landmarks. Masks give their own.")
    if template and model and template != model.template:
        raise InputError("The template is not the model's.")


def _own_keys(
    masks: Mapping[int, Array],
    landmarks: Mapping[int, Floats],
    template: Template | None,
    pixel: Floats,
) -> tuple[Template, dict[int, Floats]]:
    if masks:
        from ..backend.geometry.correspondence import outline_masks  # Slow to import.

        names = [f"Frame {index}" for index in masks]
        template, points = outline_masks([*masks.values()], np.tile(pixel, (len(masks), 1)), names)
        return template, dict(zip(masks, points * pixel))
    template = template or Template(len(next(iter(landmarks.values()))))
    if template.count > MOST_LANDMARKS:
        raise InputError(f"There are {template.count} landmarks. The limit is {MOST_LANDMARKS}.")
    return template, _checked(landmarks, template, pixel)


def _checked(given: Mapping[int, Floats], template: Template, pixel: Floats) -> dict[int, Floats]:
    return {i: as_landmarks(own, template.count, f"Frame {i}") * pixel for i, own in given.items()}


def _model_keys(
    model: Model,
    frame: Frames,
    masks: Mapping[int, Array],
    landmarks: Mapping[int, Floats],
    spacing: Floats | None,
) -> dict[int, Floats]:
    template, pixel = model.template, np.ones(2) if spacing is None else spacing
    keys = _checked(landmarks, template, pixel)
    for index, mask in masks.items():
        name, mask = f"Frame {index}", _in_labels_of(template, mask)
        mean = model.engine.mesh.landmarks
        rough = complete(lay_on(template, mean, mask, pixel, name), mean)
        fitted = model.fit(frame(index), start=rough / pixel, spacing=spacing)
        guess = fitted.vertices[: template.count] * pixel if fitted.status == "ok" else rough
        keys[index] = lay_on(template, guess, mask, pixel, name)
    if not keys:
        fitted = model.fit(frame(0), spacing=spacing)
        if fitted.status not in ("ok", "doubtful"):
            raise InputError("The model doesn't find the structure in frame 0. Outline a frame.")
        keys[0] = fitted.landmarks * pixel
    return keys


def _in_labels_of(template: Template, mask: Array) -> Array:
    """A sole structure is the model's, whether it was painted as 1 or as 255."""
    if not template.regions:
        raise InputError("The model has no outlines, so it needs landmarks in place of masks.")
    if len(template.regions) == len(np.unique(mask[mask != 0])) == 1:
        return (mask != 0) * template.regions[0].label
    return mask


def _absent(template: Template, landmarks: Floats) -> frozenset[int]:
    owned = zip(template.regions, template.own_landmarks)
    return frozenset(region.label for region, own in owned if np.isnan(landmarks[own]).all())


def _nearest(keys: list[int], count: int, cyclic: bool) -> list[int]:
    distances = np.abs(np.arange(count)[:, None] - keys)
    if cyclic:
        distances = np.minimum(distances, count - distances)
    return [keys[at] for at in distances.argmin(axis=1)]
