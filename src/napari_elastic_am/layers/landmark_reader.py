"""Opening landmark files in napari, on their images if those are open or lie nearby."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import napari
import numpy as np
from napari.layers import Image
from napari.utils.notifications import show_warning

from ..backend.errors import InputError
from ..backend.types import Array
from ..io.formats import LandmarkSet, Space, image_name, read_landmarks
from ..io.formats.pixels import ImageFinder, image_size
from ..io.formats.reading import holds_landmarks
from ..io.formats.text import File
from ..io.images import image_suffix, open_image
from ..io.placing import table_voxels
from ..io.scan import Scan
from ..io.views import open_scan
from ..workflows.viewing import LayerData, image_layer, origin_of
from .frames import PLACEMENT, placement
from .results.view import COLOUR

MOST_LABELS = 100


def get_reader(path: str | Sequence[str]) -> Callable[[Any], list[LayerData]] | None:
    """Decline whatever holds no landmarks, as most .csv, .json, .xml and .txt files do not."""
    return read if all(holds_landmarks(Path(each)) for each in _listed(path)) else None


def read(path: str | Sequence[str]) -> list[LayerData]:
    return [layer for each in _listed(path) for layer in _layers(Path(each))]


def _listed(path: str | Sequence[str]) -> Sequence[str]:
    return [path] if isinstance(path, str | Path) else path


def _layers(path: Path) -> list[LayerData]:
    landmarks, stem, shown = read_landmarks(path), File(path).stem, _open_images()
    below: list[LayerData] = []
    place: dict[str, Any] = {}
    notes = []
    try:
        if images := _images_of(path, landmarks, list(shown)):
            placed = read_landmarks(path, images)
            landmarks, below, place = _on_images(placed, stem, images, shown)
            notes += [f"{path}: no image was found for {name}." for name in placed.unmatched[:1]]
    except InputError as error:
        notes.append(f"{path} is shown without images. {error}")
    if landmarks.space != Space.IMAGE:
        notes.append(f"{path} is shown in its own coordinates, which are '{landmarks.space}'.")
    for note in (*landmarks.notes, *notes):
        show_warning(note)
    return below + _marks(landmarks, stem, place)


def _open_images() -> dict[Path, Any]:
    layers = viewer.layers if (viewer := napari.current_viewer()) else []
    images = (layer for layer in layers if isinstance(layer, Image) and layer.source.path)
    return {Path(each.source.path): each for each in images if image_suffix(each.source.path)}


def _images_of(path: Path, landmarks: LandmarkSet, shown: list[Path]) -> dict[str, Path]:
    """The images that the specimens or the file are named after, or the only one on show."""
    folder = path.absolute().parent
    folders = (folder.parent / "images", folder / "images", folder)
    nearby = [each for place in folders if place.is_dir() for each in place.iterdir()]
    files = {each.name: each for each in (*nearby, *shown) if image_suffix(each.name)}
    pairs = ImageFinder(files).pair(landmarks.names, File(path).stem, is_alone=False)
    if images := {found[0]: files[found[0]] for found in pairs if found}:
        return images
    is_sole = len(shown) == len(set(landmarks.names)) == 1 and not image_suffix(landmarks.names[0])
    return {shown[0].name: shown[0]} if is_sole else {}


def _on_images(
    landmarks: LandmarkSet, stem: str, images: Mapping[str, Path], shown: Mapping[Path, Any]
) -> tuple[LandmarkSet, list[LayerData], dict[str, Any]]:
    """The landmarks on the image's layer, that layer if it is new, and where it lies."""
    if len(names := _pictures(landmarks)) > 1:
        if len(_leading_axes(landmarks)[0]) > 1 or landmarks.points.shape[2] > 2:
            return landmarks, [], {}
        pixels = _stacked([images.get(name) for name in names])
        options = {"name": f"{stem} images", "rgb": pixels.ndim == 4}
        return landmarks, [(pixels, options, "image")], {}
    source = images[names[0]]
    if source in shown:
        origin = origin_of(shown[source].metadata)
        return (
            _upright(landmarks, origin.open()) if origin else landmarks,
            [],
            placement(shown[source]),
        )
    layer = image_layer(source.name, source, scan := open_scan(source))
    return _upright(landmarks, scan), [layer], {k: v for k, v in layer[1].items() if k in PLACEMENT}


def _upright(landmarks: LandmarkSet, scan: Scan) -> LandmarkSet:
    """Files count voxels as they are stored, and layers show them turned."""
    if scan is scan.stored:
        return landmarks
    shapes = zip(landmarks.positions, landmarks.points)
    frames, voxels = zip(*(table_voxels(scan, *shape, "the file") for shape in shapes))
    return replace(
        landmarks,
        points=np.array(voxels)[..., -2 - bool(scan.stack_shape) :],
        positions=[(None, frame if len(scan.stack_shape) == 2 else None) for frame in frames],
        spacing=np.empty(0),
        originals={},
    )


def _stacked(sources: Sequence[Path | None]) -> Any:
    """Pictures of any sizes as one stack, in which each is read when it comes on show."""
    import dask.array as da

    present = [source for source in sources if source]
    first = open_image(present[0]).read()
    size = np.max([image_size(open_image(source)) for source in present], axis=0).tolist()
    shape = (1, *size, *[3] * (first.ndim == 3))

    def block(block_id: tuple[int, ...]) -> Array:
        padded = np.zeros(shape, first.dtype)
        if source := sources[block_id[0]]:
            pixels = np.atleast_3d(open_image(source).read())[..., :3]
            rows, columns = pixels.shape[:2]
            padded[0, :rows, :columns] = pixels if first.ndim == 3 else pixels.mean(axis=2)
        return padded

    chunks = ((1,) * len(sources), *((length,) for length in shape[1:]))
    meta = np.empty((0,) * len(shape), first.dtype)
    return da.map_blocks(block, chunks=chunks, dtype=first.dtype, meta=meta)


def _pictures(landmarks: LandmarkSet) -> list[str]:
    """The steps of the first slider. Specimens that share an image share a step."""
    return list(dict.fromkeys(map(_picture, landmarks.names)))


def _picture(specimen: str) -> str:
    return image if image_suffix(image := image_name(specimen)) else specimen


def _leading_axes(landmarks: LandmarkSet) -> list[list[int]]:
    """Each specimen's place along those of the sliders for image, frame and slice that apply."""
    steps = {name: step for step, name in enumerate(_pictures(landmarks))}
    slices, frames = zip(*landmarks.positions)
    axes: list[Sequence[int | None]] = [frames, *[slices] * (landmarks.points.shape[2] == 2)]
    if len(steps) > 1:
        axes.insert(0, [steps[_picture(name)] for name in landmarks.names])
    axes = [axis for axis in axes if set(axis) != {None}]
    return [[axis[row] or 0 for axis in axes] for row in range(len(landmarks))]


def _marks(landmarks: LandmarkSet, stem: str, place: dict[str, Any]) -> list[LayerData]:
    """Points without the missing ones, above the lines that join them."""
    points, lines, names, numbers = [], [], list[str](), list[int]()
    for shape, steps in zip(landmarks.shapes(), _leading_axes(landmarks)):
        own = np.c_[np.tile(steps, (len(shape.points), 1)), shape.points]
        present = np.flatnonzero(~np.isnan(own).any(axis=1))
        points.append(own[present])
        lines.append(own[np.array(shape.edges, int).reshape(-1, 2)])
        names += [shape.name] * len(present)
        numbers += (present + 1).tolist()
    data, vectors = np.vstack(points), np.vstack(lines)
    vectors[:, 1] -= vectors[:, 0]
    vectors = vectors[~np.isnan(vectors).any(axis=(1, 2))]
    if landmarks.space == Space.Y_UP:
        place = {"scale": [1] * (data.shape[1] - 2) + [-1, 1]}
    elif len(place.get("scale", ())) != data.shape[1]:
        place = {}
    extents = [np.ptp(each[:, -2:], axis=0).max() for each in points if len(each)]
    size = float(np.median(extents or [0])) / 60 or 1.0
    options = place | {"name": stem, "size": size, "face_color": COLOUR, "border_width": 0}
    options["features"] = {"specimen": names, "landmark": np.array(numbers, int)}
    if landmarks.points.shape[1] <= MOST_LABELS:
        options["text"] = {"string": "landmark", "color": COLOUR, "size": 9, "anchor": "upper_left"}
    style = {"vector_style": "line", "edge_color": COLOUR, "edge_width": size / 4}
    joins = (vectors, place | style | {"name": f"{stem} edges"}, "vectors")
    return [*[joins] * bool(len(vectors)), (data, options, "points")]
