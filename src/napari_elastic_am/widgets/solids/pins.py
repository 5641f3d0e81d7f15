"""Pinning a solid by dragging its outline on a slice."""

import numpy as np

from ...backend.types import Floats
from ...layers.pinning import Handles, Move, Press
from ...layers.scene import Scene
from ...layers.solids import Cut, cut_of
from ...workflows.volumes.study import SolidResult
from .actions import SolidActions

HANDLES_PER_SEGMENT = 6


class OutlineDragging:
    """The landmark nearest to where the outline is taken goes to where it is dropped."""

    def __init__(self, scene: Scene, do: SolidActions) -> None:
        self._scene, self._do = scene, do

    def handles(self) -> Handles | None:
        if not (state := self._state()):
            return None
        (result, cut), image = state, self._do.image
        starts, ends = self._scene.solids.outline.swapaxes(0, 1)
        along = np.linspace(starts, ends, HANDLES_PER_SEGMENT).reshape(-1, 3)
        rows, columns = (axis + image.ndim - 3 for axis in cut.plane)
        points = np.vstack([*_pins_on(result, cut).values(), along])
        return Handles(image, (rows, columns), points[:, cut.plane])

    def takes(self, press: Press) -> bool:
        return press.index is not None

    def drag(self, press: Press) -> Move:
        state = self._state()
        assert state
        result, cut = state

        def upright(position: Floats) -> Floats:
            return result.volume.grid.to_upright(cut.embed(position)[None])[0]

        index = _pin_under(result, cut, press)
        taken = result.free_landmark_near(upright(press.position)) if index is None else index

        def move(position: Floats, is_done: bool) -> None:
            pins = {**result.pins, taken: upright(position)}
            self._scene.solids.draw(self._do.image, result, pins=pins)
            if is_done:
                self._do.pin(result, pins)

        return move

    def tap(self, press: Press) -> None:
        if press.is_right and (state := self._state()):
            result, index = state[0], _pin_under(*state, press)
            if index is not None:
                self._do.pin(result, {at: pin for at, pin in result.pins.items() if at != index})

    def _state(self) -> tuple[SolidResult, Cut] | None:
        result = None if self._scene.workspace.activity else self._do.result
        cut = result and cut_of(self._scene.viewer, self._do.image)
        return (result, cut) if result and cut else None


def _pins_on(result: SolidResult, cut: Cut) -> dict[int, Floats]:
    shown = {at: result.volume.grid.to_shown(pin[None])[0] for at, pin in result.pins.items()}
    return {at: pin for at, pin in shown.items() if abs(pin[cut.axis] - cut.position) <= 0.5}


def _pin_under(result: SolidResult, cut: Cut, press: Press) -> int | None:
    pins = _pins_on(result, cut).items()
    gaps = {at: float(np.linalg.norm(pin[cut.plane] - press.position)) for at, pin in pins}
    return min((at for at in gaps if gaps[at] <= press.reach), key=gaps.__getitem__, default=None)
