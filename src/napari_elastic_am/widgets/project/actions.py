"""What the Project widget's buttons do."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from qtpy.QtWidgets import QFileDialog, QWidget

from ...backend.errors import Cancelled, InputError
from ...backend.types import Progress
from ...io.formats.assembly import some
from ...io.formats.registry import SUFFIXES
from ...io.images import FORMATS
from ...project import Project, Report, is_project
from ...project.folder import check_empty
from ...workflows.installation import check_installation
from ...workflows.workspace import Notice, Workspace
from ..controls import ask_folder, ask_path
from ..jobs import Job, Runner
from .dialogs import ImportDialog, ask_item, show_text
from .joining import JoinDialog

SHOWN_NOTES = 3


class Actions:
    def __init__(self, workspace: Workspace, runner: Runner, parent: QWidget) -> None:
        self._space, self._runner, self._parent = workspace, runner, parent
        self._stop: threading.Event | None = None

    @property
    def project(self) -> Project:
        if self._space.project is None:
            raise InputError("Make or open a project first.")
        return self._space.project

    def change(
        self, title: str, sentence: str, run: Callable[..., Report], template: str | None = None
    ) -> None:
        """Run a job that takes `progress`, and turn to the template that it fills.

        However it ends, what it has saved is then shown.
        """
        space, project = self._space, self.project
        stop = self._stop = threading.Event()

        def work(job: Job) -> None:
            def progress(done: int, total: int) -> None:
                if stop.is_set():
                    raise Cancelled
                job.progress(done, total)

            try:
                report = run(progress=progress)
                notice = _notice(report, sentence)
                # A split, and undoing one, put other specimens in the place of the current one.
                listed = set(project.specimens)
                if space.specimen not in listed and (
                    new := [n for n in report.done if n in listed]
                ):
                    job.then(setattr, space, "specimen", new[0])
                if template:
                    job.then(setattr, space, "template_name", template)
            except Cancelled:
                notice = Notice("Cancelled. What was finished is kept.")
            finally:
                self._stop = None
                job.then(space.project_changed)
            job.then(setattr, space, "notice", notice)

        self._runner.start(title, work)

    def cancel(self) -> None:
        """A change ends at its next specimen, so that no other begins while it still writes."""
        if self._stop:
            self._stop.set()
        else:
            self._runner.cancel()

    def new(self, ndim: int) -> None:
        if path := ask_folder(self._parent, "Choose an empty folder for the project"):
            self._space.open_project(Project.create(path, ndim))

    def open(self, path: Path | None = None) -> None:
        if chosen := path or ask_folder(self._parent, "Open a project"):
            opened = self._space.open_project
            self._runner.start("Opening", lambda job: job.then(opened, Project(chosen)))

    def reload(self) -> None:
        project = self.project

        def run(progress: Progress) -> Report:
            project.refresh()
            return Report([*project.specimens])

        self.change("Reading", "The project has {}.", run)

    def drop(self, paths: list[Path]) -> None:
        if len(paths) == 1 and is_project(paths[0]):
            self.open(paths[0])
        else:
            self.change("Copying", "Added {}.", partial(self.project.add_images, *paths))

    def add_files(self) -> None:
        kinds = _filter("Images", [*FORMATS])
        if names := QFileDialog.getOpenFileNames(self._parent, "Import images", filter=kinds)[0]:
            self.drop([*map(Path, names)])

    def add_folder(self, plane: str | None = None) -> None:
        if path := ask_folder(self._parent, "Import the images below a folder"):
            if is_project(path):
                raise InputError(f"{path} is a project. Choose Import, Another project.")
            self.change("Copying", "Added {}.", partial(self.project.add_images, path, plane=plane))

    def add_volumes(self) -> None:
        planes = ["axial", "coronal", "sagittal", "mid-sagittal"]
        if plane := ask_item(self._parent, "Import volumes", "Cut them in the plane", planes):
            self.add_folder(plane)

    def add_landmarks(self, *, is_folder: bool = False) -> None:
        title = "Import landmarks"
        path = ask_folder(self._parent, title) if is_folder else self._ask(title, [*SUFFIXES])
        if path and (options := ImportDialog.ask(self._space, "landmarks", self._parent)):
            run = partial(self.project.import_landmarks, path, **options)
            self.change("Importing", "Imported landmarks for {}.", run, options["template"])

    def add_masks(self) -> None:
        path = ask_folder(self._parent, "Import masks that are named after their images")
        if path and (options := ImportDialog.ask(self._space, "masks", self._parent)):
            run = partial(self.project.import_masks, path, **options)
            self.change("Importing", "Imported masks for {}.", run, options["template"])

    def add_metadata(self) -> None:
        project = self.project
        if path := self._ask("Import metadata", [".csv", ".tsv", ".txt", ".xlsx"]):
            self.change(
                "Reading", "Imported metadata for {}.", lambda **_: project.import_metadata(path)
            )

    def merge(self) -> None:
        if path := ask_folder(self._parent, "Import another project"):
            self.change("Copying", "Added {}.", partial(self.project.merge, path))

    def join(self) -> None:
        JoinDialog(self._space, self._runner, self._parent).show()

    def add_means(self) -> None:
        project, own = self.project, "The project's groups"
        items = [own] * bool(project.groups) + [*project.metadata]
        if not items:
            raise InputError("There are no groups. Import metadata with a column that names them.")
        item, template = (
            ask_item(self._parent, "Add means", "Group by", items),
            self._space.template_name,
        )

        def run(progress: Progress) -> Report:
            from ...workflows.shapes import ShapeSpace

            shapes = ShapeSpace(project, template=template, progress=progress)
            by = [*project.groups.values()] if item == own else str(item)
            return Report(shapes.add_group_means(by, progress=progress))

        if item:
            self.change("Averaging", "Added {}.", run)

    def remove(self, names: list[str]) -> None:
        remove = partial(self.project.remove, names)
        self._change_whole("Removed {}. More, Restore brings them back.", remove, names)

    def restore(self) -> None:
        project, every = self.project, "All of them"
        if item := ask_item(self._parent, "Restore", "Bring back", [every, *project.removed]):
            names = [*project.removed] if item == every else [item]
            self._change_whole("Restored {}.", partial(project.restore, names), names)

    def export_annotations(self) -> None:
        project, template = self.project, self._space.template_name
        if project.template(template).kind == "masks":
            if folder := ask_folder(self._parent, "Choose an empty folder for the masks"):
                check_empty(folder)
                write = partial(project.export_masks, folder, template)
                self.change("Writing", "Wrote the masks of {}.", lambda **p: Report(write(**p)))
        elif path := ask_path(self._parent, "Export landmarks", "Tables", "csv", save=True):
            export = partial(project.export_landmarks, path, template)
            self.change("Writing", "Wrote the landmarks.", lambda **_: Report(notes=export()))

    def export_metadata(self) -> None:
        if path := ask_path(self._parent, "Export metadata", "Workbooks", "xlsx", save=True):
            export = partial(self.project.export_metadata, path)
            self._change_whole("Wrote {}.", export, [*self.project.specimens])

    def check(self) -> None:
        def work(job: Job) -> None:
            text = "\n".join(map(str, check_installation()))
            job.then(show_text, self._parent, "Installation", text)

        self._runner.start("Checking", work)

    def _change_whole(self, sentence: str, call: Callable[[], None], names: list[str]) -> None:
        def run(progress: Progress) -> Report:
            call()
            return Report(names)

        self.change("Saving", sentence, run)

    def _ask(self, title: str, suffixes: list[str]) -> Path | None:
        name = QFileDialog.getOpenFileName(self._parent, title, filter=_filter("Files", suffixes))[
            0
        ]
        return Path(name) if name else None


def _filter(title: str, suffixes: list[str]) -> str:
    return f"{title} ({' '.join(f'*{each}' for each in sorted(suffixes))});;All files (*)"


def _notice(report: Report, sentence: str) -> Notice:
    count, more = len(report.done), len(report.notes) - SHOWN_NOTES
    lines = [sentence.format(f"{count} specimen{'s' * (count != 1)}"), *report.notes[:SHOWN_NOTES]]
    lines += [f"There are {more} more like these."] * (more > 0)
    lines += [f"Found no match for {some(report.unmatched)}."] if report.unmatched else []
    return Notice("\n".join(lines), is_error=len(lines) > 1)
