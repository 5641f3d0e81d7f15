"""Trying each part of the installation, to say what works and what is missing."""

import os
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

REINSTALL = "Reinstall napari-elastic-am."


class Finding(NamedTuple):
    part: str
    works: bool
    is_needed: bool
    detail: str

    def __str__(self) -> str:
        verdict = "ok" if self.works else "BROKEN" if self.is_needed else "missing"
        return f"{verdict:8}{self.part}: {self.detail}"


def check_installation() -> Iterator[Finding]:
    checks: dict[str, tuple[Callable[[Path], str], bool, str]] = {
        "Training and fitting": (_engine, True, REINSTALL),
        "Projects": (_projects, True, REINSTALL),
        "Compressed TIFF": (_libraries("tifffile", "imagecodecs"), True, REINSTALL),
        "NIfTI and DICOM": (_libraries("nibabel", "pydicom"), True, REINSTALL),
        "Lossless JPEG in DICOM": (_dicom_decoder, False, "Install python-gdcm."),
        "Excel and ImageJ files": (_libraries("openpyxl", "roifile"), True, REINSTALL),
        "Figures": (_libraries("matplotlib"), True, REINSTALL),
        "napari plugin": (_plugin, False, REINSTALL),
        "Qt": (_qt, False, "The widgets need it: install napari-elastic-am[all]."),
        "Display": (_display, False, "The commands work without one."),
        "Clusters": (_libraries("distributed"), False, "Install napari-elastic-am[dask]."),
    }
    for part, (check, is_needed, remedy) in checks.items():
        try:
            with TemporaryDirectory() as folder:
                finding = Finding(part, True, is_needed, check(Path(folder)))
        except Exception as error:
            finding = Finding(part, False, is_needed, f"{str(error).rstrip('.')}. {remedy}")
        yield finding


def _libraries(*names: str) -> Callable[[Path], str]:
    return lambda _: ", ".join(f"{name} {import_module(name).__version__}" for name in names)


def _engine(folder: Path) -> str:
    from .model import load_slice_model
    from .sample import make_sample
    from .threads import core_count
    from .training import train

    sample = make_sample(count=6)
    train(sample.images[:5], masks=sample.masks[:5]).save(folder / "model.eam")
    found, truth = (
        load_slice_model(folder / "model.eam").fit(sample.images[5]).labels > 0,
        sample.masks[5] > 0,
    )
    dice = 2 * (found & truth).sum() / (found.sum() + truth.sum())
    if dice < 0.7:
        raise RuntimeError(f"The fit of a sample image has a Dice of only {dice:.2f}")
    return f"Dice {dice:.2f} on a sample image, numba {version('numba')}, {core_count()} cores"


def _projects(folder: Path) -> str:
    import numpy as np

    from ..project import Project

    Project.create(folder).add_array("image", np.eye(4))
    np.testing.assert_array_equal(Project(folder).image("image"), np.eye(4))
    return "saved and opened one"


def _dicom_decoder(_: Path) -> str:
    from pydicom.pixels import get_decoder
    from pydicom.uid import JPEGLosslessSV1

    if not (plugins := get_decoder(JPEGLosslessSV1).available_plugins):
        raise RuntimeError("There is no decoder")
    return ", ".join(plugins)


def _plugin(_: Path) -> str:
    from npe2 import PluginManifest

    widgets = PluginManifest.from_distribution("napari-elastic-am").contributions.widgets or []
    return f"napari {version('napari')}, with {', '.join(each.display_name for each in widgets)}"


def _qt(_: Path) -> str:
    import_module("qtpy.QtWidgets")
    return f"{import_module('qtpy').API_NAME} {import_module('qtpy').QT_VERSION}"


def _display(_: Path) -> str:
    name = os.environ.get("WAYLAND_DISPLAY") or os.environ.get("DISPLAY")
    if sys.platform == "linux" and not name:
        raise RuntimeError("Neither DISPLAY nor WAYLAND_DISPLAY is set")
    return name or "the desktop"
