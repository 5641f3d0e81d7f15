"""Opening images in napari as the commands see them, and saving labels on their files' grids."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ..io.images import FORMATS, Source, dicom_sources, find_images, is_dicom, mixed_series
from ..project import Project, is_project
from ..project.folder import HEADER
from ..workflows.viewing import LayerData, layers_of, save_labels
from .project import Shown
from .scene import scene_of


def get_reader(path: str | Sequence[str]) -> Callable[[Any], list[LayerData]] | None:
    """Take an image, a project, a folder of DICOM or NIfTI files, or DICOM files as a stack."""
    paths = _paths(path)
    if len(paths) == 1 and (is_project(paths[0]) or paths[0].name == HEADER):
        return read_project
    return read if all(map(_is_ours if len(paths) == 1 else is_dicom, paths)) else None


def read(path: str | Sequence[str]) -> list[LayerData]:
    from napari.utils.notifications import show_warning

    paths = _paths(path)
    chosen = [each for each in paths if is_dicom(each)]
    sources: dict[str, Source] = {
        name or chosen[0].absolute().parent.name: source for name, source in dicom_sources(chosen)
    }
    for each in paths:
        if each not in chosen:
            sources |= find_images(each)
    layers, problems = layers_of(sources)
    for message in [*mixed_series(sources.values()), *problems]:
        show_warning(message)
    return layers


def read_project(path: str | Sequence[str]) -> list[Any]:
    """Open a project in the Project widget, which adds its own layers."""
    from napari import current_viewer

    (chosen,) = _paths(path)
    project = Project(chosen if chosen.is_dir() else chosen.parent)
    if (viewer := current_viewer()) is None:
        image = Shown.read(project, project.specimens[0], None).image if project.specimens else None
        return [image or (None,)]
    viewer.window.add_plugin_dock_widget("napari-elastic-am", "Project")
    scene_of(viewer).workspace.open_project(project)
    return [(None,)]


def write_mask(path: str, data: Any, attributes: dict[str, Any]) -> list[str]:
    """Save a Labels layer that lies on an image from this reader."""
    from napari import current_viewer

    viewer = current_viewer()
    others = (
        [(layer.metadata, layer.scale, layer.translate) for layer in viewer.layers]
        if viewer
        else []
    )
    place = (attributes["metadata"], attributes["scale"], attributes["translate"])
    save_labels(Path(path), data, place, others)
    return [path]


def _paths(path: str | Sequence[str]) -> list[Path]:
    return [Path(each) for each in ([path] if isinstance(path, str | Path) else path)]


def _is_ours(path: Path) -> bool:
    if path.is_dir():
        files = (each for each in path.rglob("*") if not each.name.startswith("."))
        return path.suffix != ".zarr" and any(
            each.name.lower().endswith((".nii", ".nii.gz")) or is_dicom(each) for each in files
        )
    return path.is_file() and (path.name.lower().endswith(tuple(FORMATS)) or is_dicom(path))
