"""What is where in a project folder, and reading and saving it."""

import uuid
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np

from ..backend.errors import InputError
from ..backend.types import Array, Floats
from ..io.images import Calibrated
from ..io.scan import Scan
from ..io.views import open_scan
from .annotation import Annotation, AnnotationFile, Index, Mark, Status
from .records import (
    FORMAT,
    VERSION,
    Group,
    Header,
    ImageList,
    Metadata,
    ModelRecord,
    PointSet,
    Specimen,
)
from .shelf import (
    Conflict,
    Kind,
    Shelf,
    file_key,
    locked,
    normal,
    read_record,
    write_record,
    writing,
)
from .template import ProjectTemplate

HEADER = "elastic-am.json"
Location = str | PathLike[str]


class Saveable(Protocol):
    def save(self, path: Path, /) -> object: ...


def is_project(path: Location) -> bool:
    return (Path(path) / HEADER).is_file()


def check_empty(path: Path) -> None:
    if path.exists() and any(not each.name.startswith(".") for each in path.iterdir()):
        raise InputError(f"{path} is not empty. Choose a new or empty folder.")


class Folder:
    """A project's storage. Only the list of specimens is held in memory.

    Wherever a template's name may be None, that means the project's only template.
    """

    def __init__(self, path: Location) -> None:
        self.path = Path(path).absolute()
        if not is_project(path):
            raise InputError(f"{path} is not a project: it has no {HEADER}.")
        header = read_record(self.path / HEADER, Header)
        if header.format != FORMAT:
            raise InputError(f"{self.path / HEADER} is not a project's file.")
        if header.version > VERSION:
            raise InputError(f"{path} needs a newer version of napari-elastic-am.")
        self.ndim: int = header.ndim
        self.templates = Shelf(self.path, "templates", ProjectTemplate, "template")
        self.groups = Shelf(self.path, "groups", Group, "group")
        self.records = Shelf(self.path, "specimens", Specimen, "specimen")
        self.refresh()

    @classmethod
    def create(cls, path: Location, ndim: int = 2) -> Self:
        """Make a project in a new or empty folder. With `ndim` 3, specimens are volumes."""
        root, header = Path(path), Header(format=FORMAT, version=VERSION).replace(ndim=ndim)
        with writing(root):
            check_empty(root)
            write_record(root / HEADER, header)
        return cls(root)

    def __repr__(self) -> str:
        return f"Project({str(self.path)!r})"

    @property
    def name(self) -> str:
        return self.path.resolve().name

    def refresh(self) -> None:
        """List the specimens again. `problems` says which could not be read."""
        problems: list[str] = []
        records = self.records.read_all(problems).values()
        self.specimens = tuple(each.name for each in records if not each.is_removed)
        self.removed = tuple(each.name for each in records if each.is_removed)
        self.problems = problems

    def source(self, specimen: str | Specimen) -> Path:
        """The file of the image as it now is."""
        record = self.records[specimen] if isinstance(specimen, str) else specimen
        if record.processed:
            return self.path / "processed" / record.processed
        if record.original is None:
            raise InputError(f"{record.name} has landmarks, but no image in {self.path}.")
        return self.path / "originals" / record.original

    def scan(self, specimen: str | Specimen) -> Scan:
        """The image as it now is, with its pixel size, and its pixels left on disk."""
        return open_scan(self.calibrated(specimen))

    def calibrated(self, specimen: str | Specimen) -> Calibrated:
        """The file with its plane and pixel size, for a job that opens images itself."""
        record = self.records[specimen] if isinstance(specimen, str) else specimen
        return Calibrated(self.source(record), record.plane, record.state.millimetres, record.depth)

    def image(self, specimen: str | Specimen) -> Array:
        """The pixels of an image or a whole stack, as they now are."""
        scan = self.scan(specimen)
        frames = np.stack([scan.volume(frame) for frame in range(len(scan.stacks))])
        return frames.reshape(*scan.stack_shape, *frames.shape[2:])

    def template(self, name: str | None = None) -> ProjectTemplate:
        if name is not None and name in self.templates:
            return self.templates[name]
        names = list(self.templates)
        if name is None and len(names) == 1:
            return self.templates[names[0]]
        if not names:
            raise InputError(f"{self.path} has no template yet. Import landmarks or masks.")
        problem = "several templates" if name is None else f"no template called {name}"
        raise InputError(f"{self.path} has {problem}. Choose from {', '.join(names)}.")

    @property
    def current_template(self) -> str | None:
        """The template that a viewer opens with."""
        name = read_record(self.path / HEADER, Header).current_template
        return name if name in self.templates else next(iter(self.templates), None)

    @current_template.setter
    def current_template(self, name: str | None) -> None:
        with locked(self.path):
            header = read_record(self.path / HEADER, Header)
            write_record(self.path / HEADER, header.replace(current_template=name))

    def annotation(self, specimen: str, template: str | None = None) -> Annotation:
        """A specimen's annotation, which is empty if it is untouched."""
        return next(self.annotations(template, [specimen]))

    def annotations(
        self, template: str | None = None, specimens: Iterable[str] | None = None
    ) -> Iterator[Annotation]:
        """The annotations of these specimens, or else of all, untouched ones included."""
        chosen = self.template(template)
        for name in self.specimens if specimens is None else specimens:
            yield self.annotation_of(self.records[name], chosen)

    def annotation_of(self, specimen: Specimen, template: ProjectTemplate) -> Annotation:
        """`annotation` for records that are at hand."""
        stored = self.annotation_files(template.name).get(specimen.name)
        return Annotation(
            template, specimen, self.ndim, stored or AnnotationFile(name=specimen.name)
        )

    def save(self, annotation: Annotation, *, overwrite: bool = False) -> Annotation:
        """Save a changed annotation, and return the one to change next.

        Raises `Conflict` if someone else has saved the same one since it was read.
        """
        files = self.annotation_files(annotation.template.name)
        stored = files.save(annotation.stored, overwrite=overwrite)
        return Annotation(annotation.template, annotation.specimen, self.ndim, stored)

    def annotate(
        self,
        specimen: str,
        template: str | None = None,
        *,
        landmarks: Floats | None = None,
        mask: Array | None = None,
        index: Index = (),
        status: Status = "accepted",
        overwrite: bool = False,
    ) -> Annotation:
        """Save landmarks or a mask. What was accepted or rejected stays, unless `overwrite`."""
        if (landmarks is None) == (mask is None):
            raise InputError("Give either landmarks or a mask.")
        annotation = self.annotation(specimen, template)
        if (old := annotation.statuses.get(index)) in ("accepted", "rejected") and not overwrite:
            raise Conflict(f"{specimen} already has an annotation that was {old}.")
        return self.save(annotation.with_mark(Mark(landmarks, mask, status), index))

    def annotation_files(self, template: str | None = None) -> Shelf[AnnotationFile]:
        return self._shelf(template, "annotations", AnnotationFile, "annotation of")

    def point_sets(self, template: str | None = None) -> Shelf[PointSet]:
        return self._shelf(template, "sets", PointSet, "point set")

    def image_lists(self, template: str | None = None) -> Shelf[ImageList]:
        return self._shelf(template, "lists", ImageList, "image list")

    def models(self, template: str | None = None) -> Shelf[ModelRecord]:
        return self._shelf(template, "models", ModelRecord, "model")

    def model_path(self, name: str, template: str | None = None) -> Path:
        models = self.models(template)
        return models.folder / models[name].file

    def add_model(
        self,
        name: str,
        model: Saveable,
        template: str | None = None,
        *,
        sources: Iterable[Annotation],
        suffix: str = ".eam",
        overwrite: bool = False,
        **provenance: Any,
    ) -> ModelRecord:
        """Keep a model with the annotations, `point_set`, `image_list` and `settings` behind it."""
        models = self.models(template)
        if (old := models.get(name)) and not overwrite:
            raise Conflict(f"{self.path} already has the model {name}.")
        prints = {each.specimen.name: each.fingerprint for each in sources}
        file = f"{file_key(name)}-{uuid.uuid4().hex[:8]}{suffix}"
        record = ModelRecord(name=name, file=file, sources=prints, **provenance)
        with writing(self.path):
            model.save(models.folder / file)
            record = models.save(record, overwrite=overwrite)
            if old:
                (models.folder / old.file).unlink(missing_ok=True)
        return record

    def changed_since(self, model: str, template: str | None = None) -> list[str]:
        """The specimens whose accepted annotations are no longer those that a model learned."""
        record = self.models(template)[model]
        listed = self.image_lists(template).get(record.image_list) if record.image_list else None
        names = set(self.specimens).intersection(listed.specimens if listed else self.specimens)
        now = {each.specimen.name: each.fingerprint for each in self.annotations(template, names)}
        then = record.sources
        return sorted(name for name in now | then if now.get(name, "") != then.get(name, ""))

    @property
    def metadata(self) -> dict[str, dict[str, str]]:
        """Each column's text, by specimen."""
        path = self.path / "metadata.json"
        return read_record(path, Metadata).columns if path.exists() else {}

    def set_metadata(self, columns: Mapping[str, Mapping[str, object]]) -> None:
        """Set these cells, and leave the others."""
        with locked(self.path):
            merged = self.metadata
            for column, cells in columns.items():
                texts = {normal(name): str(cell) for name, cell in cells.items()}
                merged.setdefault(column, {}).update(texts)
            write_record(self.path / "metadata.json", Metadata(columns=merged))

    def _shelf(self, template: str | None, folder: str, kind: type[Kind], noun: str) -> Shelf[Kind]:
        name = template if template and template in self.templates else self.template(template).name
        return Shelf(self.path, f"templates/{file_key(name)}/{folder}", kind, noun)
