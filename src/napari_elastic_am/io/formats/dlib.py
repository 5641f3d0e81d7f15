"""dlib's and imglab's XML. Each box with parts is a specimen."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from .assembly import MOST_POINTS
from .landmark_set import Shape, image_name
from .naming import natural, short_names
from .remarks import remark, restored
from .text import File, from_xy, one_line

MARK = r"<dataset[\s>]"


def read(file: File) -> list[Shape]:
    if "<!ENTITY" in file.text or "<dataset" not in file.text:
        raise file.foreign("it is not one of dlib's XML files.")
    images = ElementTree.fromstring(file.text.lstrip()).findall("images/image")
    paths = short_names([image.get("file", "") for image in images])
    boxes = [(path, box) for path, image in zip(paths, images) for box in image.findall("box")]
    if empty := sum(not box.findall("part") and not box.get("elastic-am") for _, box in boxes):
        file.note(f"{empty} boxes without parts are passed over.")
    boxes = [(path, box) for path, box in boxes if box.findall("part") or box.get("elastic-am")]
    found = {_name(part) for _, box in boxes for part in box.findall("part")}
    if len(found) * len(boxes) > MOST_POINTS:
        raise file.error("the boxes do not share their parts' names.")
    names = sorted(found, key=natural)
    is_counted = any(names == [str(n + first) for n in range(len(names))] for first in (0, 1))
    shapes = []
    for row, (path, box) in enumerate(boxes):
        parts = {_name(part): _point(file, part) for part in box.findall("part")}
        if len(parts) < len(box.findall("part")):
            raise file.error(f"a box of {path} has two parts with one name.")
        own = box.get("elastic-am", "")
        order = [name for name in names if name in parts] if '"missing"' in own else names
        shape = Shape(
            path or file.unnamed(row, len(boxes)),
            from_xy(np.reshape([parts.get(name, [np.nan] * 2) for name in order], (-1, 2))),
            metadata={"label": label} if (label := box.findtext("label")) else {},
        )
        shape = restored(shape, own)
        is_named = not is_counted and len(names) == len(shape.points)
        shapes.append(replace(shape, landmark_names=tuple(names) * is_named))
    return shapes


def _name(part: Element) -> str:
    name = part.get("name", "")
    return name.lstrip("0") or "0" if name.isdecimal() else name


def _point(file: File, part: Element) -> list[float]:
    """The exact position beside the whole one, unless the part has been moved since."""
    whole = [file.number(part.get(axis, "")) for axis in "xy"]
    exact = [file.number(part.get(f"exact-{axis}", "")) for axis in "xy"]
    return exact if np.array_equal(np.round(exact), whole) else whole


def write(path: Path, shapes: Sequence[Shape]) -> None:
    """dlib takes only whole numbers, and sorts the parts' names as text."""
    root = Element("dataset")
    SubElement(root, "name").text = "Landmarks"
    images = SubElement(root, "images")
    for shape in shapes:
        name = one_line(image_name(shape.name))
        if not len(images) or images[-1].get("file") != name:
            SubElement(images, "image", file=name)
        present = np.flatnonzero(~np.isnan(shape.points).any(axis=1))
        whole = shape.points[present].round().astype(int)
        low, high = (whole.min(axis=0), whole.max(axis=0)) if len(whole) else np.zeros((2, 2), int)
        sides = dict(zip(("top", "left", "height", "width"), map(str, [*low, *(high - low + 1)])))
        box = SubElement(images[-1], "box", sides)
        fields = (
            "spacing",
            "unit",
            "position",
            "curves",
            "missing",
            *["name"] * (name != shape.name),
        )
        if text := remark(shape, *fields):
            box.set("elastic-am", text)
        if label := shape.metadata.get("label"):
            SubElement(box, "label").text = one_line(label)
        width = max(2, len(str(len(shape.points) - 1)))
        for index, (y, x) in zip(present, whole):
            part = SubElement(box, "part", name=f"{index:0{width}}", x=str(x), y=str(y))
            if (shape.points[index] != (y, x)).any():
                for axis, value in zip("xy", shape.points[index, ::-1].tolist()):
                    part.set(f"exact-{axis}", repr(value))
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)
