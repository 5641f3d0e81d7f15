"""Fitting the slices of a viewer's stack, with the results that the commands would give."""

from collections.abc import Callable, Iterator, Mapping
from itertools import groupby

from ..backend.errors import InputError
from ..backend.fitting.placement import Search
from ..backend.types import Floats, Progress
from ..io.orientation import MID_SAGITTAL
from .facing import Facing, either_way
from .fit import Fit
from .model import Model
from .segmentation import Result
from .stack import Index, Stack
from .threads import in_parallel

POOR = ("doubtful", "failed")


def fit_slice(
    model: Model,
    stack: Stack,
    index: Index,
    search: Search,
    near: tuple[float, float] | None = None,
    on_step: Callable[[Floats], object] | None = None,
) -> Result:
    """An unusable slice gives a failed result that says why."""
    watch = None if stack.view == MID_SAGITTAL else on_step  # which is fitted facing both ways

    def fit(facing: Facing) -> Fit:
        return model.fit(
            facing.image(image),
            near=near and facing.points(near)[0],
            spacing=facing.spacing(stack.spacing),
            search=search,
            on_step=(lambda vertices: watch(facing.points_back(vertices))) if watch else None,
        )

    try:
        image = stack.image(index)
        if stack.view == MID_SAGITTAL:
            return Result(stack.slice_shape, either_way(fit, stack.slice_shape), near)
        return Result(stack.slice_shape, stack.facing.back(fit(stack.facing)), near)
    except InputError as error:
        return Result(stack.slice_shape, near=near, problem=str(error))


def fit_slices(
    model: Model,
    stack: Stack,
    earlier: Mapping[Index, Result],
    search: Search,
    progress: Progress,
) -> Iterator[tuple[Index, Result]]:
    """Fit each frame's volume. A click in an `earlier` result still chooses its slice's object."""
    clicks = {index: result.near for index, result in earlier.items() if result.near}
    volumes = stack.volumes
    done, total = 0, sum(map(len, volumes))

    def alone(index: Index) -> tuple[Index, Result]:
        return index, fit_slice(model, stack, index, search, clicks.get(index))

    def together(indices: list[Index]) -> dict[Index, Result]:
        facing = stack.facing
        fits = model.fit_stack(
            stack.upright(indices),
            spacing=facing.spacing(stack.spacing),
            search=search,
            progress=lambda more, _: progress(min(done + more, total), total),
        )
        return {at: Result(stack.slice_shape, facing.back(fit)) for at, fit in zip(indices, fits)}

    for volume in volumes:
        if model.engine.stacking and len(volume) > 1:
            found = together(volume)
            yield from (alone(at) if at in clicks else (at, found[at]) for at in volume)
            done += len(volume)
            continue
        # Slices that are fitted apart can be shown as they come.
        found = {}
        for index, result in in_parallel(alone, volume):
            found[index] = result
            yield index, result
            progress(done := done + 1, total)
        for run in _poor_runs(volume, found):
            for index, result in together(run).items():
                if found[index].status in POOR and result.status == "ok" and index not in clicks:
                    yield index, result


def _poor_runs(volume: list[Index], found: Mapping[Index, Result]) -> Iterator[list[Index]]:
    """Each run of poor fits with its good neighbours, from which `fit_stack` starts them again."""
    if any(result.problem for result in found.values()):
        return
    for is_poor, run in groupby(range(len(volume)), lambda at: found[volume[at]].status in POOR):
        places = list(run)
        if is_poor and len(places) < len(volume):
            yield volume[max(places[0] - 1, 0) : places[-1] + 2]
