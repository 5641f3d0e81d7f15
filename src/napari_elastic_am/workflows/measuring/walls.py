"""The table of a ring's sectors: thickness, and in a film, strain."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...backend.analysis.contours import Contour, as_points
from ...backend.analysis.rings import TOP, Wall, insertion_angle, spokes_of
from ...backend.types import Floats
from ...io.scan import Slices
from ..tracking import track
from .heart import Heart
from .result import Band, Measurements
from .series import Outlined, Place

LEAST_FRAMES = 6
"""With fewer, the tissue moves too far from one frame to the next to be followed."""


def add_sectors(found: Measurements, heart: Heart, step: Callable[[], object]) -> None:
    series = heart.series
    rings: dict[int, dict[int, Contour]] = {}
    for frame, slice_ in series.places:
        ring = series.contours((frame, slice_)).get(heart.wall or 0)
        if ring is not None and ring.hole is not None:
            rings.setdefault(slice_, {})[frame] = ring
    starts, unfollowed = _starts(heart, rings), False
    for slice_, own in sorted(rings.items()):
        rest = heart.phases[0] if heart.phases else -1
        tissue = _tissue(heart, slice_, own, step) if rest in own else None
        spokes = tissue and spokes_of(
            tissue[rest], starts((rest, slice_))[0], heart.options.sectors
        )
        unfollowed |= not spokes and len(own) > 1
        for frame, ring in own.items():
            start, origin = starts((rest if spokes else frame, slice_))
            if tissue and spokes:
                wall = spokes.on(tissue[frame])
                strains = wall.strains(spokes.on(tissue[rest]))
                _add_wall(found, heart, (frame, slice_), wall, origin, strains)
            elif fixed := spokes_of(ring, start, heart.options.sectors):
                _add_wall(found, heart, (frame, slice_), fixed.on(ring), origin, {})
            step()
    if unfollowed:
        found.notes.append(
            "Strain is left out where the tissue could not be followed from end-diastole. That "
            f"takes tracked results, or the images of at least {LEAST_FRAMES} frames."
        )


def _add_wall(
    found: Measurements,
    heart: Heart,
    place: Place,
    wall: Wall,
    origin: str,
    strains: dict[str, Floats],
) -> None:
    series, values = heart.series, {"thickness": wall.thickness} | strains
    for at, sector in enumerate(["all", *range(1, wall.sectors + 1)]):
        row = series.row(*place) | {"label": heart.wall, "sector": sector}
        row |= {name: float(own[at]) for name, own in values.items()}
        found.add("sectors", row | {"origin": origin, "unit": series.unit})
    each = (wall.sides.shape[1] - 1) // wall.sectors
    colours = {name: np.repeat(own[1:], each) for name, own in values.items()}
    found.bands.append(Band(place, as_points(wall.sides) / series.pixel, colours))


def _starts(
    heart: Heart, rings: dict[int, dict[int, Contour]]
) -> Callable[[Place], tuple[float, str]]:
    """The angle at which a ring's sectors start, and what it is. A slice may borrow another's."""
    series, given = heart.series, heart.options.insertion
    angles: dict[Place, float] = {}
    for slice_, own in rings.items():
        for frame, ring in own.items():
            if given is None and (
                beside := series.contours((frame, slice_)).get(heart.beside or 0)
            ):
                angle = insertion_angle(ring, beside, float(series.pixel.max()))
                angles |= {} if angle is None else {(frame, slice_): angle}

    def start(place: Place) -> tuple[float, str]:
        if not angles:
            return TOP - np.radians(given or 0), "top" if given is None else "given"
        nearest = min(angles, key=lambda at: (abs(at[1] - place[1]), abs(at[0] - place[0])))
        return angles[nearest], "insertion"

    return start


def _tissue(
    heart: Heart, slice_: int, rings: dict[int, Contour], step: Callable[[], object]
) -> dict[int, Contour] | None:
    """The rings, with points that follow the tissue. Unless they were tracked, they now are."""
    series, wall, image = heart.series, heart.wall or 0, heart.series.image
    outlined = {frame: series.outlined[frame, slice_] for frame in rings}
    tracks = {each.track for each in outlined.values()}
    sizes = {(len(ring.outer), len(ring.loops)) for ring in rings.values()}
    if len(tracks) == len(sizes) == 1 and tracks != {None}:
        return rings
    if image is None or series.shape[0] < LEAST_FRAMES or len(rings) < 2:
        return None
    fits = track(
        Slices(lambda frame: image((frame, slice_)), range(max(rings) + 1)),
        masks={frame: each.annotation.mask == wall for frame, each in outlined.items()},
        spacing=series.spacing,
        progress=lambda *_: step(),
    )
    followed = {at: series.traced(Outlined.of(fits[at]).annotation).get(1) for at in rings}
    whole = {at: ring for at, ring in followed.items() if ring and ring.hole is not None}
    return whole if len(whole) == len(rings) else None
