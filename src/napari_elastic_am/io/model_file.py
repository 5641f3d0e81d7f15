"""The `.eam` file: a zip of NumPy arrays, and JSON that says how they fit together.

The type annotations of the engine's parts are the schema. Reading builds only the types that they
name, and never unpickles.
"""

from __future__ import annotations

import dataclasses
import json
import zipfile
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np
from pydantic import BaseModel

from ..backend.errors import InputError
from ..backend.fitting.consistency import check_engine
from ..backend.fitting.engine import Engine
from ..backend.fitting.solids.engine import SolidEngine
from ..backend.types import Array
from .atomic import replacing

FORMAT, VERSION = "napari-elastic-am model", 1
MOST_BYTES = 2**30
LACKING = {
    "model": "was built without fitting, which needs 2D images. It has modes only.",
    "modes": "was trained for fitting only. Build a model to see its modes.",
}
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
    MemoryError,
    RuntimeError,
)


def write_model(path: Path, model: object, modes: object = None) -> None:
    """`model` is the part that fits images. A built model has `modes` too, or those alone."""
    arrays: dict[str, Any] = {}
    parts = dict(zip(("model", "modes"), _pack((model, modes), arrays, {})))
    header = {"format": FORMAT, "version": VERSION, **parts}
    with replacing(path) as temporary:
        with temporary.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)
        with zipfile.ZipFile(temporary, "a") as archive:
            archive.writestr(zipfile.ZipInfo("model.json"), json.dumps(header))


def read_model(path: Path, kind: Any, part: str = "model") -> Any:
    """`kind` is the type that the file holds, or a union of those that it may."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                raise InputError(f"{path} holds over 1 GB, which is more than any model.")
            header = json.loads(archive.read("model.json"))
        if header["format"] != FORMAT:
            raise ValueError(header["format"])
        if header["version"] > VERSION:
            raise InputError(f"{path} needs a newer version of napari-elastic-am.")
        if header.get(part) is None and type(None) not in get_args(kind):
            raise InputError(f"{path} {LACKING[part]}")
        with np.load(path, allow_pickle=False) as arrays:
            model = _unpack(header.get(part), kind, cache(arrays.__getitem__))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror or error}.") from error
    except DAMAGE as error:
        raise InputError(f"{path} is not a model, or is damaged or truncated.") from error
    return model


def _pack(value: Any, arrays: dict[str, Array], names: dict[int, str]) -> Any:
    if isinstance(value, np.ndarray):
        name = names.setdefault(id(value), str(len(names)))
        arrays[name] = value
        return {"array": name}
    if isinstance(value, BaseModel):
        return value.model_dump()
    if fields := _fields(value.__class__):
        parts = {name: _pack(getattr(value, name), arrays, names) for name in fields}
        return {"type": type(value).__name__, **parts}
    return [_pack(item, arrays, names) for item in value] if isinstance(value, tuple) else value


def _unpack(value: Any, kind: Any, arrays: Callable[[str], Array]) -> Any:
    options = get_args(kind)
    if get_origin(kind) in (Union, UnionType):
        if value is None and type(None) in options:
            return None
        named = {option.__name__: option for option in options}
        return _unpack(value, named[value["type"]] if "type" in value else options[0], arrays)
    if get_origin(kind) is np.ndarray:
        return arrays(value["array"])
    if get_origin(kind) is tuple:
        kinds = options[:1] * len(value) if options[-1] is ... else options
        return tuple(_unpack(*item, arrays) for item in zip(value, kinds, strict=True))
    if issubclass(kind, BaseModel):
        return kind.model_validate(value)
    if fields := _fields(kind):
        part = kind(**{name: _unpack(value[name], hint, arrays) for name, hint in fields.items()})
        if isinstance(part, Engine | SolidEngine):
            check_engine(part)
        return part
    return kind(value)


@cache
def _fields(kind: type) -> dict[str, Any]:
    is_record = dataclasses.is_dataclass(kind) or hasattr(kind, "_fields")
    return get_type_hints(kind) if is_record else {}
