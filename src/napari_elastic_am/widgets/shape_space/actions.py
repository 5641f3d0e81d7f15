"""What the Shape Space widget's controls do."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from magicgui.widgets import request_values
from qtpy.QtCore import Qt, QTimer
from qtpy.QtWidgets import QFileDialog, QWidget
from superqt.utils import qthrottled

from ...backend.errors import InputError
from ...backend.types import Floats, Progress
from ...figures.evaluation import as_png
from ...figures.paper import save_figure
from ...figures.scatter import scatter_figure
from ...io.vectors import write_vectors
from ...layers.scene import Scene
from ...project import Project, is_project
from ...workflows.building.exploring import explore
from ...workflows.shapes import Result, walks
from ...workflows.shapes.appearance import photo_of, staged
from ...workflows.shapes.exploration import Exploration
from ...workflows.workspace import Notice
from ..controls import ask_folder, ask_path
from ..jobs import Job, Runner
from . import analyses
from .canvas import Canvas
from .results import ResultWindow
from .stage import SIZE, Stage

FRAME_MS = 40
WALK_FRAMES = 100
SAMPLE_OPTIONS = ("subject", "template", "points", "slide", "sliders", "pairs")


class Actions:
    """`options` gives the arguments of `ShapeSpace` that the user has set."""

    def __init__(
        self,
        scene: Scene,
        runner: Runner,
        canvas: Canvas,
        parent: QWidget,
        options: Callable[[], dict[str, Any]],
    ) -> None:
        self._options, self._staged = options, object()
        self.workspace, self.runner, self.parent = scene.workspace, runner, parent
        self.stage, self._canvas, self._chosen = Stage(scene), canvas, ""
        self.point = qthrottled(self._point, timeout=FRAME_MS, parent=parent)
        self.walker, self._steps = QTimer(parent), list[Floats]()
        self.walker.setInterval(FRAME_MS)
        self.walker.timeout.connect(self._step)

    @property
    def state(self) -> Exploration:
        assert self.workspace.shapes
        return self.workspace.shapes

    def set(self, state: Exploration) -> None:
        _ = state.plot  # What cannot be drawn is refused, and the plot stays as it was.
        self.workspace.shapes = state

    def change(self, **fields: Any) -> None:
        self.set(replace(self.state, **fields))

    def restyle(self, **fields: Any) -> None:
        if self.workspace.shapes:
            self.change(style=replace(self.state.style, **fields))

    def work(
        self, title: str, job: Callable[[Progress], Any], then: Callable[[Any], object]
    ) -> None:
        def work(running: Job) -> None:
            running.then(then, job(running.progress))

        if self.workspace.activity:
            raise InputError("Another job is running. Wait for it, or cancel it.")
        self.runner.start(title, work)

    def write(self, path: Path, job: Callable[[Progress], object]) -> None:
        self.work("Saving", job, lambda _: self.tell(f"Saved {path}."))

    def tell(self, text: str) -> None:
        self.workspace.notice = Notice(text)

    def open(self, source: Path | Project | None, **options: Any) -> None:
        if source is None:
            return
        chosen = self._options()
        if old := self.workspace.shapes:  # What names the last sample's parts is not carried over.
            chosen |= {
                name: None for name in SAMPLE_OPTIONS if chosen[name] == old.request.get(name)
            }
            chosen["part"] = chosen["part"] if chosen["pairs"] else "whole"

        def read(progress: Progress) -> Exploration:
            request = {"source": source, **chosen, **options}
            if isinstance(source, Path) and is_project(source):
                project = Project(source)
                template = request["template"] or project.current_template
                request |= {"source": project, "template": template}
            return Exploration.open(request, progress)

        self._load(read)

    def open_file(self) -> None:
        self.open(self._ask_file("A landmark file"))

    def open_folder(self) -> None:
        self.open(ask_folder(self.parent, "A project, or the results of a batch"))

    def open_project(self) -> None:
        self.open(self.workspace.project, template=self.workspace.template_name)

    def open_built(self) -> None:
        if model := self.workspace.built:
            self._load(lambda _: explore(model))

    def reopen(self, **changes: Any) -> None:
        self._load(partial(self.state.reopened, changes))

    def realign(self) -> None:
        if self.workspace.shapes is None:
            raise InputError("Open some specimens. These options will apply to them.")
        self.reopen(**self._options())

    def list_notes(self) -> None:
        result = self.state.space.result("notes", "What was assumed or left out.")
        self.present(lambda _: result)

    def add_sheet(self) -> None:
        if path := self._ask_file("A CSV or Excel sheet of specimens"):
            self.reopen(specimens=[*self.state.request.get("specimens", ()), path])

    def add_images(self) -> None:
        if folder := ask_folder(self.parent, "The specimens' images"):
            self.reopen(images=folder)

    def include(self) -> None:
        if path := self._ask_file("A landmark file"):
            state = self.state
            self._load(lambda _: state.including(path))

    def base_on(self, names: list[str]) -> None:
        state = self.state
        self._load(lambda _: state.based_on(names))

    def add_appearance(self) -> None:
        def show(appearance: Any) -> None:
            self.change(appearance=appearance)
            self.show_scores(self.state.space.scores[0, :0])

        space, built = self.state.space, self.workspace.built
        model = built.appearance if built and space.template is built.template else None
        self.work("Modelling appearance", lambda p: space.appearance(model, p), show)

    def click(self, point: Floats | None, row: int, keys: Qt.KeyboardModifier) -> None:
        state, space = self.state, self.state.space
        if keys & Qt.KeyboardModifier.ControlModifier and point is not None:
            self.set(
                state.visiting(space.scores[row] if row >= 0 else state.chart.scores_at(point))
            )
        elif row >= 0 and keys & Qt.KeyboardModifier.ShiftModifier:
            first = self._chosen or space.names[row]
            self.present(lambda _: space.difference(first, space.names[row]))
        elif row >= 0:
            self._open_specimen(row)

    def restage(self) -> None:
        """Turn the viewer to a new shape space, whichever widget opened it."""
        if (space := self.state.space) is not self._staged:
            self._staged, self._chosen = space, ""
            self.walker.stop()
            self.stage.reset(space.mean.shape[1])
            self.show_scores(space.scores[0, :0])
            self.stage.look()

    def show_scores(self, scores: Floats, texture: Floats | None = None) -> None:
        space, looks = self.state.space, self.state.appearance
        shape, picture = staged(space, space.shape_at(scores), SIZE), None
        if looks:
            texture = scores @ looks.slopes[: len(scores)] if texture is None else texture
            picture = looks.picture(texture, shape, SIZE)
        self.stage.show_pointer(shape, staged(space, space.mean, SIZE), space.template, picture)

    def analyse(self, analysis: analyses.Analysis) -> None:
        state = self.state
        if analysis.needs_groups and not state.used:
            raise InputError("Make groups first: choose a column, or draw around some specimens.")
        asked: Any = analyses.fields(state, analysis)
        answers = asked and request_values(asked, parent=self.parent, title=analysis.title[:-1])
        if answers is not None:
            self.present(partial(analyses.run, state, analysis, answers))

    def present(self, analysis: Callable[[Progress], Result]) -> None:
        def job(progress: Progress) -> tuple[Result, dict[str, bytes]]:
            result = analysis(progress)
            return result, {name: as_png(draw()) for name, draw in result.figures.items()}

        def save(result: Result, path: Path) -> None:
            write = partial(result.save, path, overwrite=True)
            self.runner.attempt(lambda: self.write(path, lambda progress: write(progress=progress)))

        def show(found: tuple[Result, dict[str, bytes]]) -> None:
            ResultWindow(*found, save, self.parent).show()

        self.work("Analysing", job, show)

    def save_plot(self) -> None:
        if path := self._ask_name("Save the plot", "Figures", "svg", "pdf", "png"):
            plot = self.state.plot
            self.write(path, lambda _: save_figure(scatter_figure(plot), path))

    def list_path(self) -> None:
        space, path = self.state.space, self._path()
        result = space.result("path", "The scores of each point of the path.")
        result.tables["path"] = [
            {"point": number} | {f"PC{at}": score for at, score in enumerate(scores, 1)}
            for number, scores in enumerate(path.tolist(), 1)
        ]
        self.present(lambda _: result)

    def walk(self) -> None:
        self._steps = list(walks.walk(self._path(), WALK_FRAMES)[::-1])
        self.walker.start()

    def record(self) -> None:
        """The path, or else a swing along the first component."""
        state = self.state
        if file := self._ask_name("Record a movie", "Movies", "mp4", "gif"):
            path = state.path if len(state.path) else 1
            movie = partial(state.space.movie, file, path, appearance=state.appearance)
            self.write(file, lambda progress: movie(progress=progress))

    def import_path(self) -> None:
        if file := ask_path(self.parent, "Open a path", "Excel", "xlsx", save=False):
            self.change(path=walks.path_of(self.state.space, file))

    def export_path(self) -> None:
        path = self._path()
        if file := ask_path(self.parent, "Save the path", "Excel", "xlsx", save=True):
            self.write(file, lambda _: write_vectors(file, path))

    def _ask_file(self, title: str) -> Path | None:
        chosen, _ = QFileDialog.getOpenFileName(self.parent, title)
        return Path(chosen) if chosen else None

    def _ask_name(self, title: str, kind: str, *suffixes: str) -> Path | None:
        dialog = QFileDialog(self.parent, title)
        dialog.setNameFilters([f"{kind}: {suffix.upper()} (*.{suffix})" for suffix in suffixes])
        dialog.setDefaultSuffix(suffixes[0])
        dialog.filterSelected.connect(lambda text: dialog.setDefaultSuffix(text[-4:-1]))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
        dialog.deleteLater()
        return path

    def _path(self) -> Floats:
        if not len(self.state.path):
            raise InputError("There is no path yet. Ctrl-click on the plot to draw one.")
        return self.state.path

    def _load(self, read: Callable[[Progress], Exploration]) -> None:
        self.work("Aligning", read, self.set)

    def _point(self, point: Floats | None, row: int) -> None:
        """Near a particle, the specimen itself is shown, with all its components."""
        state, looks = self.state, self.state.appearance
        if self.walker.isActive() or point is None or len(point) != len(state.chart.titles):
            return
        if 0 <= row < len(state.space):
            shown = state.space.scores[row], looks.scores[row] if looks else None
        else:
            shown = state.chart.scores_at(point), state.chart.texture_at(point) if looks else None
        self.runner.attempt(partial(self.show_scores, *shown))

    def _step(self) -> None:
        if len(self._steps) == 1:
            self.walker.stop()
        self.runner.attempt(partial(self.show_scores, self._steps.pop()))

    def _open_specimen(self, row: int) -> None:
        space, workspace = self.state.space, self.workspace
        specimen, project = space.specimens.rows[row], space.specimens.project
        self._chosen = space.names[row]
        self._canvas.choose(row)
        scores = ", ".join(f"PC{at} {v:.3g}" for at, v in enumerate(space.scores[row, :3], 1))
        about = f"{self._chosen}: {scores}. Shift-click another for all scores and differences."
        if project and project is workspace.project and specimen.name in project.specimens:
            workspace.specimen = specimen.name

        def show(shown: Any) -> None:
            self.stage.show_specimen(shown, space.template)
            self.tell(about)

        if specimen.photo:
            self.work("Opening", lambda _: photo_of(space, row), show)
        else:
            show(staged(space, space.aligned[row], SIZE))
