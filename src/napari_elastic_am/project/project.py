"""A project, with the jobs that fill and change it."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Self

from numpy.typing import ArrayLike

from ..backend.geometry.template import Template
from ..backend.types import Array, Progress
from ..io.formats import LandmarkSet, write_landmarks
from ..io.scan import Spacing
from . import exporting, images, merging, processing, splitting
from .annotation import Status
from .augmenting import Joined, Pairing
from .edits import Edit
from .folder import Folder, Location
from .images import Report
from .importing import DrawnOn, Import, import_metadata

Names = str | Iterable[str] | None


class Project(Folder):
    """A folder of images, templates and annotations. `Project.create` makes one.

    Every change is saved at once. A `template` of None means the project's only one, and
    `specimens` of None means all. `progress` is called with the steps done and their total, and
    stops a job by raising.
    """

    def add_images(
        self, *paths: Location, plane: str | None = None, progress: Progress | None = None
    ) -> Report:
        """Copy in image files, or the images below folders. Volumes are cut in `plane`."""
        return images.add_images(self, paths, plane, progress)

    def add_array(
        self,
        name: str,
        pixels: Array,
        *,
        is_colour: bool = False,
        spacing: Spacing | None = None,
        depth: float | None = None,
    ) -> str:
        """Add an image or a stack from memory, and return the name that it got."""
        added = images.add_array(self, name, pixels, is_colour, spacing, depth)
        self.specimens = tuple(dict.fromkeys([*self.specimens, added]))
        return added

    def remove(self, specimens: str | Iterable[str]) -> None:
        """Leave specimens out of everything. Their files stay, so `restore` brings them back."""
        self._set_removed(specimens, True)

    def restore(self, specimens: str | Iterable[str]) -> None:
        self._set_removed(specimens, False)

    def import_landmarks(
        self,
        path: Location,
        template: str | None = None,
        *,
        joins: Template | str | Path | None = None,
        status: Status = "accepted",
        drawn_on: DrawnOn | None = None,
        overwrite: bool = False,
        progress: Progress | None = None,
    ) -> Report:
        """Read a landmark file of any format into a template, which is made if need be.

        `joins` says how a new template's points are joined. `drawn_on` is needed once images have
        been processed. What was accepted or rejected stays, unless `overwrite`.
        """
        job = Import(self, Path(path), template, status, drawn_on, overwrite, progress)
        return job.landmarks(joins)

    def import_masks(
        self,
        path: Location,
        template: str | None = None,
        *,
        status: Status = "accepted",
        drawn_on: DrawnOn | None = None,
        overwrite: bool = False,
        progress: Progress | None = None,
    ) -> Report:
        """Read label images that are named after specimens, as `import_landmarks` does."""
        return Import(self, Path(path), template, status, drawn_on, overwrite, progress).masks()

    def import_metadata(self, path: Location) -> Report:
        """Take the columns of a CSV or Excel sheet, joined to the specimens by name."""
        return import_metadata(self, Path(path))

    def landmark_set(
        self,
        template: str | None = None,
        *,
        statuses: Collection[Status] = ("accepted", "proposed"),
        specimens: Names = None,
        progress: Progress | None = None,
    ) -> LandmarkSet:
        """The landmarks with these statuses, in the present images' pixels.

        They come with pixel sizes, metadata, and each row's status as `annotation_status`.
        """
        return exporting.landmark_set(self, template, statuses, self._chosen(specimens), progress)

    def export_landmarks(self, path: Location, template: str | None = None) -> list[str]:
        """Write the accepted landmarks in the format of the suffix. Returns what it can't hold."""
        found = self.landmark_set(template, statuses=["accepted"])
        return write_landmarks(Path(path), *exporting.as_stored(self, found))

    def export_masks(
        self, folder: Location, template: str | None = None, *, progress: Progress | None = None
    ) -> list[str]:
        """Write the accepted masks, and return their specimens."""
        return exporting.export_masks(self, Path(folder), template, progress)

    def export_metadata(self, path: Location) -> None:
        """Write a row for each specimen, as CSV or Excel."""
        exporting.export_specimens(self, Path(path))

    def process(
        self, edit: Edit, specimens: Names = None, *, progress: Progress | None = None
    ) -> Report:
        """Apply a step from `edits`. Annotations and pixel sizes follow their images."""
        return processing.process(self, edit, self._chosen(specimens), progress)

    def undo(self, specimens: Names = None, *, progress: Progress | None = None) -> Report:
        """Take back each specimen's last step. If that was a split, its scan comes back."""
        return processing.undo(self, self._chosen(specimens), progress)

    def split(
        self,
        specimen: str,
        regions: Sequence[ArrayLike] | None = None,
        *,
        progress: Progress | None = None,
    ) -> Report:
        """Replace a scan by a specimen for each polygon, or else for each object that is found."""
        return splitting.split(self, specimen, regions, progress)

    def split_all(
        self,
        specimens: Names = None,
        regions: Sequence[ArrayLike] | None = None,
        *,
        progress: Progress | None = None,
    ) -> Report:
        """Split several scans. Of several, pieces of earlier splits are passed over."""
        return splitting.split_all(self, self._chosen(specimens), regions, progress)

    def merge(
        self, other: Folder | Location, prefix: str = "", *, progress: Progress | None = None
    ) -> Report:
        """Copy in all of another project, with its name or else `prefix` before every name."""
        other = other if isinstance(other, Folder) else Folder(other)
        return merging.merge(self, other, prefix or other.name, progress)

    @classmethod
    def augment(
        cls,
        path: Location,
        pairing: Pairing,
        *,
        equalise: bool = False,
        progress: Progress | None = None,
    ) -> tuple[Self, Report]:
        """Make a project whose template joins the parts of a pairing, each aligned on its own.

        With `equalise`, every part gets the same mean centroid size.
        """
        joined = Joined.of(pairing, equalise)
        project = cls.create(path, joined.points.shape[2])
        return project, joined.write(project, progress)

    def _chosen(self, specimens: Names) -> list[str]:
        names = [specimens] if isinstance(specimens, str) else specimens
        return list(self.specimens if names is None else names)

    def _set_removed(self, specimens: Names, is_removed: bool) -> None:
        with images.refreshing(self):
            for record in [self.records[name] for name in self._chosen(specimens)]:
                self.records.save(record.replace(is_removed=is_removed))
