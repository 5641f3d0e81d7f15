"""The options that are folded away."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

from magicgui.widgets import Container, PushButton, create_widget
from qtpy.QtWidgets import QLayout
from superqt import QCollapsible

from ...workflows.shapes.exploration import Exploration
from .actions import Actions
from .analyses import field


def _choice(label: str, tip: str, choices: dict[str, object]) -> dict[str, Any]:
    return field(label, next(iter(choices.values())), tip, choices=list(choices.items()))


STYLE = {
    "lines": _choice(
        "On one axis",
        "What spans each group.",
        {"Standard deviation": "deviation", "Range": "range", "No line": "none"},
    ),
    "level": field("Density level", 0.75, "The share within.", min=0.05, max=0.99, step=0.05),
    "cells": field("Density grid", 30, "Cells along each axis.", min=4, max=100, step=5),
}
ALIGNMENT = {
    "subject": field("Subject", "", "The column that says whose each specimen is, or none."),
    "average": field("Average each subject", False, "Use one mean shape for each subject."),
    "missing": _choice(
        "Missing points",
        "What to do with specimens that lack landmarks.",
        {"Refuse": "refuse", "Estimate": "estimate", "Leave specimen out": "omit"},
    ),
    "template": field("Template", "", "outline, path, a JSON file, or one of the project's."),
    "points": field("Points", "", "A point set, or landmarks such as 1-5,8. Blank is all."),
    "scale": field("Remove size", True, "Untick this to analyse size and shape together."),
    "rotate": field("Remove rotation", True, "Turn specimens onto their mean."),
    "translate": field("Remove position", True, "Centre the specimens."),
    "reflect": field("Allow mirror images", False, "Mirror the specimens that then fit better."),
    "remove_allometry": field("Remove allometry", False, "Take out what size predicts."),
    "slide": _choice(
        "Slide",
        "Let semilandmarks slide along their curves.",
        {"No": "", "By bending energy": "bending", "By Procrustes distance": "distance"},
    ),
    "sliders": field("Sliders", "", "A table of before, slide and after. Blank: the template's."),
    "pairs": field("Pairs", "", "Mirror-image landmarks, as 1-2,3-4. Blank: the template's."),
    "part": _choice(
        "Part",
        "With pairs, which part of the variation to keep.",
        {"Whole": "whole", "Symmetric": "symmetric", "Asymmetric": "asymmetric"},
    ),
    "permutations": field("Permutations", 999, "For each test.", min=19, max=999_999, step=1000),
    "seed": field("Seed", 0, "For permutations and folds.", max=999_999),
}


class Options(QCollapsible):
    def __init__(self, do: Actions, act: Callable[[Callable[[], object]], None]) -> None:
        super().__init__("Options")
        self.toggleButton().setToolTip("Densities, subjects, alignment and permutations.")
        self.controls: dict[str, Any] = {
            name: create_widget(name=name, **spec) for name, spec in (STYLE | ALIGNMENT).items()
        }
        for name in STYLE:
            self.controls[name].changed.connect(
                lambda value, name=name: act(partial(do.restyle, **{name: value}))
            )
        self.apply = PushButton(text="Align again", tooltip="Read the specimens with these.")
        self.apply.changed.connect(lambda: act(do.realign))
        self._form = Container(widgets=[*self.controls.values(), self.apply])
        self._form.margins = 0, 0, 0, 0
        self._request: object = None
        self.addWidget(self._form.native)
        cast(QLayout, self.layout()).setContentsMargins(0, 0, 0, 0)

    @property
    def request(self) -> dict[str, Any]:
        """The arguments of `ShapeSpace`, with None for what is blank."""
        values = {name: self.controls[name].value for name in ALIGNMENT}
        return {name: None if value == "" else value for name, value in values.items()}

    def show_state(self, state: Exploration) -> None:
        values = {name: getattr(state.style, name) for name in STYLE}
        if state.request is not self._request:
            self._request = state.request
            values |= {n: state.request.get(n, spec["value"]) for n, spec in ALIGNMENT.items()}
        for name, value in values.items():
            with self.controls[name].changed.blocked():
                self.controls[name].value = "" if value is None else value
