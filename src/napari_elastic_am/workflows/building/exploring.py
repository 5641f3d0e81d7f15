"""A built model in Shape Space."""

from dataclasses import replace

from ..shapes.appearance import Appearance
from ..shapes.exploration import Exploration
from .built import BuiltModel


def explore(model: BuiltModel) -> Exploration:
    """The model's specimens under its own alignment, with its appearance scores."""
    state = Exploration.open(model.space_options)
    if looks := model.appearance:
        return replace(state, appearance=Appearance.of(state.space, looks, looks.scores))
    return state
