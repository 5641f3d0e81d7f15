"""Asking for the files that Segment's slices and solids both read and write."""

from collections.abc import Callable
from pathlib import Path

from qtpy.QtWidgets import QWidget

from .controls import ask_path


def ask_to_load(parent: QWidget, load: Callable[[Path], object]) -> None:
    if path := ask_path(parent, "Load a model", "Models", "eam", save=False):
        load(path)


def ask_to_save(parent: QWidget, save: Callable[[Path], object]) -> None:
    if path := ask_path(parent, "Save the model", "Models", "eam", save=True):
        save(path)


def ask_to_export(parent: QWidget, export: Callable[[Path], object]) -> None:
    if path := ask_path(parent, "Export the table", "Tables", "csv", save=True):
        export(path)
