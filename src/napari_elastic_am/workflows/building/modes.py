"""A built model as someone is looking at it. Every change gives a new state."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import get_args

import numpy as np

from ...backend.errors import InputError
from ...backend.types import Array, Floats, Progress
from ...figures.modes import Drawing, drawing_figure, drawing_frames
from ...figures.movie import write_movie
from ...figures.paper import save_figure
from ...io.pictures import write_png
from ...io.views import open_scan
from ...project.folder import Location
from ..appearance import AppearanceModel
from ..inputs import as_image
from ..shapes.walks import MOST_FRAMES
from .built import BuiltModel
from .stage import Change, Stage

Mode = tuple[str, int]
"""A part of the model, and the number of one of its components, from 1."""
MOST_DEVIATIONS, LEADING = 10, 8
Offsets = tuple[Floats | None, Floats | None]


@dataclass(frozen=True, eq=False)
class Modes:
    """Start with `Modes.of(model)`. The sliders' effects add up.

    Attributes
    ----------
    sliders
        Standard deviations, by part and number: `{("shape", 1): 2.0}`.
    change
        How the difference from the mean shape is shown.
    mean_texture
        What stands in for the model's mean appearance.
    """

    stage: Stage
    offsets: Callable[[Mode], Offsets] = field(repr=False)
    sliders: Mapping[Mode, float] = field(default_factory=dict)
    change: Change = "none"
    mean_texture: Floats | None = field(default=None, repr=False)

    @classmethod
    def of(cls, model: BuiltModel, *, size: int | None = None) -> Modes:
        """`size` is the longer side of the pictures, in pixels."""
        return cls(Stage(model, size), lru_cache(maxsize=64)(partial(_offsets, model)))

    @property
    def model(self) -> BuiltModel:
        return self.stage.model

    def prepared(self) -> Modes:
        """Do now what would delay the first drawing, and the first moves of the leading sliders."""
        for part, own in self.model.parts.items():
            for number in range(1, min(len(own.variances), LEADING) + 1):
                self.offsets((part, number))
        self.draw()
        return self

    def percents(self, part: str) -> Floats:
        """Each component's share of the part's variance."""
        if part not in self.model.parts:
            raise InputError(f"The model has no {part} modes, only {', '.join(self.model.parts)}.")
        own = self.model.parts[part]
        return 100 * own.variances / (own.total or 1)

    def moved(self, part: str, number: int, deviations: float) -> Modes:
        """With one slider set."""
        if not 1 <= number <= (count := len(self.percents(part))):
            raise InputError(f"The model has {count} {part} modes, and no mode {number}.")
        if not abs(deviations) <= MOST_DEVIATIONS:
            raise InputError(f"A mode goes to {MOST_DEVIATIONS} deviations, not to {deviations}.")
        sliders = {**self.sliders, (part, number): float(deviations)}
        return replace(self, sliders={mode: value for mode, value in sliders.items() if value})

    def showing(self, change: Change) -> Modes:
        if change not in get_args(Change):
            raise InputError(f"Choose from {', '.join(get_args(Change))}, and not {change}.")
        return replace(self, change=change)

    def sized(self, size: int | None) -> Modes:
        return replace(self, stage=Stage(self.model, size))

    def with_mean(
        self, image: Array | Location, landmarks: Floats | None = None, *, weight: float = 1.0
    ) -> Modes:
        """With an image in place of the mean appearance, or with a `weight` below 1 mixed in.

        Without landmarks it is taken to be the mean's picture from `save_picture`, painted on.
        """
        looks = appearance_of(self.model)
        pixels = as_image(
            open_scan(Path(image)).read(0) if isinstance(image, str | Path) else image
        )
        if landmarks is None:
            stretch = np.divide(pixels.shape[:2], self.stage.size)
            landmarks = (self.stage.place(self.model.shape.mean) + 0.5) * stretch - 0.5
        return self.with_texture(looks.texture_of(pixels, landmarks), weight)

    def with_texture(self, texture: Floats, weight: float = 1.0) -> Modes:
        """`with_mean` for a standardised texture, which takes the mean's contrast."""
        if not 0 <= weight <= 1:
            raise InputError(f"The image's weight lies between 0 and 1, not at {weight}.")
        mean = appearance_of(self.model).texture.mean
        given = mean.mean() + mean.std() * texture
        return replace(self, mean_texture=(mean + weight * (given - mean)).astype(np.float32))

    @cached_property
    def shape(self) -> Floats:
        """The (p, d) landmarks, in the specimens' unit."""
        return self._sum(self.model.shape.mean, 0)

    @property
    def texture(self) -> Floats | None:
        if (looks := self.model.appearance) is None:
            return None
        return self._sum(looks.texture.mean if self.mean_texture is None else self.mean_texture, 1)

    @property
    def landmarks(self) -> Floats:
        """The shape in the picture's pixels."""
        return self.stage.place(self.shape)

    def draw(self) -> Drawing:
        """Its `picture` is the synthesised image, as 8-bit RGBA."""
        title = ", ".join(
            f"{part.capitalize()} {number} at {value:+.1f} σ"
            for (part, number), value in self.sliders.items()
        )
        return replace(
            self.stage.draw(self.shape, self.texture, self.change), title=title or "Mean"
        )

    def save_figure(self, path: Location) -> None:
        """Write all that is shown, as SVG, PDF or PNG."""
        save_figure(drawing_figure(self.draw()), Path(path))

    def save_picture(self, path: Location) -> None:
        """Write the synthesised image alone, as PNG."""
        appearance_of(self.model)
        if Path(path).suffix.lower() != ".png":
            raise InputError(f"{path} is no name for a picture, which ends in .png.")
        write_png(Path(path), np.asarray(self.draw().picture))

    def walk(
        self,
        part: str = "shape",
        numbers: Iterable[int] | None = None,
        *,
        deviations: float = 2,
        step: float = 0.2,
    ) -> list[Modes]:
        """Each mode in turn, out to either side and back. By default they are the first three."""
        numbers = list(range(1, len(self.percents(part)) + 1)[:3] if numbers is None else numbers)
        if not numbers:
            raise InputError(f"There are no {part} modes to walk through.")
        if not 0 < step <= deviations <= MOST_DEVIATIONS:
            raise InputError(
                f"A walk goes up to {MOST_DEVIATIONS} deviations, in steps no longer than that."
            )
        if 4 * len(numbers) * deviations / step > MOST_FRAMES:
            raise InputError(f"A walk has up to {MOST_FRAMES} frames. Take longer steps.")
        out = np.linspace(0, deviations, round(deviations / step) + 1)
        there_and_back = np.append(out[:-1], out[:0:-1])
        values = np.append(there_and_back, -there_and_back)
        return [self.moved(part, number, value) for number in numbers for value in values]

    def _sum(self, mean: Floats, which: int) -> Floats:
        total = mean.copy()
        for mode, value in self.sliders.items():
            if (offset := self.offsets(mode)[which]) is not None:
                total += value * offset
        return total


def record_walk(
    path: Location, walk: list[Modes], *, fps: float = 25, progress: Progress | None = None
) -> None:
    """Write an MP4 or a GIF, a frame at a time."""

    def drawings() -> Iterator[Drawing]:
        for done, state in enumerate(walk):
            if progress:
                progress(done, len(walk))
            yield state.draw()

    write_movie(Path(path), drawing_frames(drawings()), fps)


def appearance_of(model: BuiltModel) -> AppearanceModel:
    if model.appearance is None:
        raise InputError("The model has shape modes only, and no appearance.")
    return model.appearance


def _offsets(model: BuiltModel, mode: Mode) -> Offsets:
    """What one deviation adds to the shape and to the texture."""
    (part, number), looks = mode, model.appearance
    scores = np.zeros(number)
    scores[-1] = model.parts[part].deviations[number - 1]
    if part == "shape" or looks is None:
        return model.shape.synthesise(scores) - model.shape.mean, None
    if part == "appearance":
        return None, looks.texture.synthesise(scores) - looks.texture.mean
    shape, texture = looks.combined.synthesise(scores)
    return shape - model.shape.mean, texture - looks.texture.mean
