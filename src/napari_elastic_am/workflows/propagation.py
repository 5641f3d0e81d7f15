"""Tracking outlines along the lines of a viewer's stack: through time, or through slices."""

from collections.abc import Iterator, Mapping

from ..backend.errors import InputError
from ..backend.types import Progress
from .annotation import Annotation, Placed
from .fit import Fit
from .model import Model
from .segmentation import Course, Result
from .stack import Index, Stack
from .tracking import track


def track_lines(
    stack: Stack,
    starts: Mapping[Index, Course],
    drawn: Mapping[Index, Annotation],
    results: Mapping[Index, Result],
    model: Model | None,
    progress: Progress,
) -> Iterator[dict[Index, Result]]:
    """Track along the line through each start, and give the lines' results in turn.

    The given frames are those `drawn` and those that the user corrected or accepted. A line with
    none starts from its best fit, and is passed over if it has no fit either.
    """
    given = {**drawn, **{at: r.annotation for at, r in results.items() if r.is_users}}
    lines = {tuple(stack.line(at, course.along)): course for at, course in starts.items()}
    for number, (line, course) in enumerate(lines.items()):
        keys = {frame: own for frame, at in enumerate(line) if (own := given.get(at))}
        if not any(map(_shows_something, keys.values())):
            best = _best_fit(line, results)
            if not best:
                continue
            keys |= best

        def report(done: int, total: int, number: int = number) -> None:
            progress(100 * number + 100 * done // total, 100 * len(lines))

        try:
            fits = _track(stack, line, keys, model if course.uses_model else None, course, report)
        except InputError as error:
            raise InputError(f"{stack.name}: {error}") from None
        yield {at: Result(stack.slice_shape, fit, course=course) for at, fit in zip(line, fits)}


def _shows_something(annotation: Annotation) -> bool:
    return bool(annotation.present.any() if isinstance(annotation, Placed) else annotation.areas)


def _best_fit(line: tuple[Index, ...], results: Mapping[Index, Result]) -> dict[int, Annotation]:
    good = [
        (result.fit.quality, frame, result.annotation)
        for frame, result in enumerate(map(results.get, line))
        if result and result.fit and result.annotation and result.status == "ok"
    ]
    return dict([max(good, key=lambda each: each[0])[1:]]) if good else {}


def _track(
    stack: Stack,
    line: tuple[Index, ...],
    keys: Mapping[int, Annotation],
    model: Model | None,
    course: Course,
    progress: Progress,
) -> list[Fit]:
    """Landmarks are tracked as such where they are all of one template, and otherwise as masks."""
    facing = stack.facing
    placed = {i: own for i, own in keys.items() if isinstance(own, Placed) and own.present.any()}
    templates = {own.template for own in placed.values()}
    if model:
        placed = {i: own for i, own in placed.items() if own.template == model.template}
    elif len(templates) > 1 or len(placed) < len(keys):
        placed = {}
    fits = track(
        stack.upright(line),
        masks={i: facing.image(own.mask) for i, own in keys.items() if i not in placed},
        landmarks={i: facing.points(own.landmarks) for i, own in placed.items()},
        template=templates.pop() if placed and not model else None,
        model=model,
        cyclic=course.cyclic,
        spacing=facing.spacing(stack.spacing),
        progress=progress,
    )
    return [facing.back(fit) for fit in fits]
