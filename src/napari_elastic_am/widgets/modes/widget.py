"""The Modes widget: sliders on a built model, its reconstructions, its samples and its quality."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from napari.viewer import Viewer
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QLayout, QTabWidget, QVBoxLayout, QWidget
from superqt import QCollapsible

from ...backend.errors import InputError
from ...backend.types import Progress
from ...figures.evaluation import as_png
from ...layers.modes import DrawingLayers
from ...workflows.building.built import BuiltModel, load_built_model
from ...workflows.building.comparing import Comparison, compare_specimen
from ...workflows.building.modes import Modes, record_walk
from ...workflows.building.priors import Draws, draw_samples
from ...workflows.building.quality import compare_kinds, model_quality
from ...workflows.shapes import Result
from ..controls import MenuButton, ask_path, choice, plain_label, row
from ..model_dock import ModelDock, form
from ..project.dialogs import ask_item
from ..project.reading import Reader
from ..shape_space.results import ResultWindow
from .options import CHANGES, DRAWS, HINTS, RECONSTRUCTION, WALK
from .sliders import Sliders

FRAME_MS = 40
SPECIMEN, SAMPLES = 1, 2


class ModesWidget(ModelDock):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer, "Modes")
        self.layers = DrawingLayers(self.scene)
        self._opening, self._checking = (Reader(self.workspace, self, self.soon) for _ in range(2))
        self._listed: BuiltModel | None = None
        self._on_canvas: object = None
        self._steps: list[Modes] = []
        self.walker = QTimer(self)
        self.walker.setInterval(FRAME_MS)
        self.walker.timeout.connect(self._step)

        self.open, self.summary = MenuButton("Open", "Choose a built model."), plain_label()
        self.stale, self.tabs = plain_label(), QTabWidget()
        self.entry(self.open, "Project's model…", "One that Build has kept.", self._open_named)
        self.entry(self.open, "Model file…", "An .eam file from build.", self._open_file)
        self.column.addLayout(top := row(self.summary, self.open))
        top.setStretch(0, 1)
        self.column.addWidget(self.stale)
        self.column.addWidget(self.tabs, stretch=100)
        self.column.addStretch()
        self._add_sliders()
        self._add_others()
        self.tabs.currentChanged.connect(lambda: self.act(self.walker.stop))

    @property
    def is_idle(self) -> bool:
        return super().is_idle and not (self._opening.is_busy or self._checking.is_busy)

    @property
    def view(self) -> Modes:
        assert self.workspace.modes
        return self.workspace.modes

    def _add_sliders(self) -> None:
        self.part = choice("Whose modes the sliders move. The effects of all three add up.")
        self.change = choice("How the change from the mean shape is shown.", list(CHANGES))
        self.sliders, self.walking = Sliders(), form(WALK)
        self.part.activated.connect(self.soon)
        self.sliders.first.valueChanged.connect(self.soon)
        self.sliders.moved.connect(lambda *mode: self.act(partial(self._move, *mode)))
        self.change.textActivated.connect(lambda text: self.act(partial(self._show_change, text)))
        self.reset = self.button("Reset", "Go back to the mean.", self._reset)
        self.walk = self.button("Walk", "Go through the modes in turn, or stop.", self._walk)
        self.save = save = MenuButton("Save", "Movies and pictures.")
        self.entry(save, "MP4 movie…", "Of the walk.", partial(self._record, "mp4"))
        self.entry(save, "GIF movie…", "Of the walk.", partial(self._record, "gif"))
        self.entry(save, "Figure…", "What is shown, as .png, .svg or .pdf.", self._save_figure)
        self.entry(save, "Picture…", "The synthesised image alone.", self._save_picture)
        self.mean = mean = MenuButton("Mean", "Replace or modify the mean appearance.")
        self.entry(mean, "From a picture…", "A saved picture, painted on.", self._mean_from_file)
        self.entry(mean, "From the specimen", "The one being compared.", self._mean_from_specimen)
        self.entry(mean, "The model's own", "Go back to it.", lambda: self._set(mean_texture=None))
        self.options = QCollapsible("Options")
        self.options.setToolTip("For walks, movies and imported images.")
        self.options.addWidget(self.walking.native)
        lists = row(self.part, self.sliders.first, self.change)
        buttons = row(self.reset, self.walk, save, mean)
        self._add_tab("Sliders", lists, self.sliders, buttons, self.options)

    def _add_others(self) -> None:
        self.specimen = choice("One that the model learned, or any other annotated one.")
        self.specimen.setPlaceholderText("Choose a specimen")
        self.specimen.textActivated.connect(lambda name: self.act(partial(self._compare, name)))
        self.keeping, self.errors = form(RECONSTRUCTION), plain_label()
        self.keeping.changed.connect(lambda: self.act(self._reconstruct))
        self.report = self.button(
            "Error curves…",
            "Against the number of components and the quantising step.",
            self._report,
        )
        self._add_tab("Specimen", self.specimen, self.keeping.native, self.errors, self.report)
        self.drawing, self.folds = form(DRAWS), plain_label()
        self.draw = self.button("Draw", "New random shapes from each.", self._draw)
        self.keep_draws = self.button(
            "Figure and table…",
            "To save these shapes.",
            self._report,
        )
        self._add_tab("Samples", self.drawing.native, row(self.draw, self.keep_draws), self.folds)
        self.quality = self.button(
            "Quality curves…",
            "Compactness, generalisation and specificity.",
            partial(self._analyse, model_quality),
        )
        self.kinds = self.button(
            "Compare kinds of appearance…",
            "Size against error, for pixels, patches and wavelets.",
            partial(self._analyse, compare_kinds),
        )
        self.origin = plain_label()
        for label in self.errors, self.folds:
            label.setMinimumHeight(56)
        self._add_tab("Quality", self.quality, self.kinds, self.origin)

    def _add_tab(self, title: str, *parts: QWidget | QLayout) -> None:
        layout = QVBoxLayout(page := QWidget())
        for part in parts:
            layout.addLayout(part) if isinstance(part, QLayout) else layout.addWidget(part)
        layout.addStretch()
        self.tabs.setTabToolTip(at := self.tabs.addTab(page, title), HINTS[at])

    def refresh(self) -> None:
        space = self.workspace
        view, aside = space.modes, space.aside
        self._follow_model()
        self.runner.attempt(self._paint)
        opening = "Opening…" if space.built else "Build a model in Build, or open one."
        self.status.refresh(HINTS[self.tabs.currentIndex()] if view else opening)
        self.entries["Project's model…"].setEnabled(space.template_name is not None)
        self.stale.setVisible(bool(view and self.stale.text()))
        self.tabs.setVisible(view is not None)
        if view is None:
            return
        if view.model is not self._listed:
            self._list(view.model)
        self.sliders.show_modes(view, self.part.currentText().lower())
        self.change.setCurrentIndex(list(CHANGES.values()).index(view.change))
        self.walk.setText("Stop" if self.walker.isActive() else "Walk")
        self.errors.setText(aside.summary if isinstance(aside, Comparison) else "")
        self.folds.setText(aside.summary if isinstance(aside, Draws) else "")
        self.report.setEnabled(isinstance(aside, Comparison))
        self.keep_draws.setEnabled(isinstance(aside, Draws))
        self.entries["From the specimen"].setEnabled(isinstance(aside, Comparison))

    def _follow_model(self) -> None:
        space = self.workspace
        if (model := space.built) is None or self.parent() is None:
            return

        def take(view: Modes | None) -> None:
            self.walker.stop()
            space.modes, space.aside = view, None

        def warn(changes: list[str] | None) -> None:
            self.stale.setText(" ".join(["Out of date.", *changes]) if changes else "")

        if space.modes is None or space.modes.model is not model:
            self._opening.request(model, lambda: Modes.of(model).prepared(), take)
        self._checking.request((model, space.project_changes), model.changes, warn)

    def _list(self, model: BuiltModel) -> None:
        self._listed = model
        self.summary.setText(f"{model.specimens.origin}: {model.summary}")
        self.origin.setText("\n".join([*model.origin.lines, *model.notes]))
        self.part.clear()
        self.part.addItems([part.capitalize() for part in model.parts])
        self.specimen.clear()
        self.specimen.addItems(model.comparable)
        most = max(len(own.variances) for part, own in model.parts.items() if part != "combined")
        with self.keeping.changed.blocked():
            self.keeping.components.max = most
            self.keeping.components.value = min(most, 10)
        for control in self.mean, self.kinds, self.entries["Picture…"]:
            control.setEnabled(model.appearance is not None)

    def _paint(self) -> None:
        space, shown = self.workspace, None
        if self.is_active:
            kind = {SPECIMEN: Comparison, SAMPLES: Draws}.get(self.tabs.currentIndex())
            shown = space.aside if kind and isinstance(space.aside, kind) else space.modes
        if shown is None:
            self.walker.stop()
            self.layers.clear()
        elif shown is not self._on_canvas:
            self._on_canvas = shown
            self.layers.show(shown.draw())
        self._on_canvas = shown

    def _open_file(self) -> None:
        if path := ask_path(self, "Open a built model", "Models", "eam", save=False):
            self._load(path)

    def _open_named(self) -> None:
        project, template = self.workspace.project, self.workspace.template_name
        if not (names := list(project.models(template)) if project else []):
            raise InputError("The template has no model yet. Make one in Build.")
        if name := ask_item(self, "Open a model", "Model", names):
            self._load(project, name, template)

    def _load(self, *place: Any) -> None:
        take = partial(setattr, self.workspace, "built")
        self.work("Opening", lambda _: load_built_model(*place), take)

    def _set(self, **fields: Any) -> None:
        self.workspace.modes = replace(self.view, **fields)

    def _move(self, number: int, deviations: float) -> None:
        self.walker.stop()
        self.workspace.modes = self.view.moved(self.part.currentText().lower(), number, deviations)

    def _reset(self) -> None:
        self.walker.stop()
        self._set(sliders={})
        if self.layers.size:
            self.layers.look()

    def _show_change(self, text: str) -> None:
        """The first strain map needs a mesh, which takes a while."""
        view = replace(self.view, change=CHANGES[text])  # type: ignore[arg-type]
        self.work("Drawing", lambda _: view.draw(), lambda _: self._set(change=view.change))

    def _tour(self, view: Modes) -> list[Modes]:
        part, given, first = self.part.currentText().lower(), self.walking, self.sliders.first
        numbers = range(first.value(), len(view.percents(part)) + 1)[: given.modes.value]
        return view.walk(part, numbers, deviations=given.deviations.value, step=given.step.value)

    def _walk(self) -> None:
        if self.walker.isActive():
            self.walker.stop()
            return
        self._steps = [self.view, *reversed(self._tour(self.view))]
        self.walker.start()

    def _step(self) -> None:
        self._set(sliders=self._steps.pop().sliders)
        if not self._steps:
            self.walker.stop()

    def _write(self, path: Path, job: Callable[[Progress], object]) -> None:
        self.work("Saving", job, lambda _: self.tell(f"Saved {path}."))

    def _record(self, suffix: str) -> None:
        walk = self._tour(self.view.sized(self.walking.size.value))
        if path := ask_path(self, "Record the walk", "Movies", suffix, save=True):
            self._write(path, lambda progress: record_walk(path, walk, progress=progress))

    def _save_figure(self) -> None:
        view = self.view
        if path := ask_path(self, "Save the figure", "Figures", "png", save=True):
            self._write(path, lambda _: view.save_figure(path))

    def _save_picture(self) -> None:
        view = self.view
        if path := ask_path(self, "Save the picture", "Pictures", "png", save=True):
            self._write(path, lambda _: view.save_picture(path))

    def _mean_from_file(self) -> None:
        view, weight = self.view, self.walking.weight.value
        if path := ask_path(self, "A picture of the mean shape", "Pictures", "png", save=False):
            job = partial(view.with_mean, path, weight=weight)
            self.work(
                "Reading", lambda _: job(), lambda new: self._set(mean_texture=new.mean_texture)
            )

    def _mean_from_specimen(self) -> None:
        if isinstance(aside := self.workspace.aside, Comparison) and aside.texture is not None:
            self.workspace.modes = self.view.with_texture(aside.texture, self.walking.weight.value)

    def _compare(self, name: str) -> None:
        def take(comparison: Comparison) -> None:
            self.workspace.aside = comparison.using(**self.keeping.asdict())
            if comparison.notes:
                self.tell(" ".join(comparison.notes))

        model = self.view.model
        self.work("Comparing", lambda _: compare_specimen(model, name), take)

    def _reconstruct(self) -> None:
        if isinstance(aside := self.workspace.aside, Comparison):
            self.workspace.aside = aside.using(**self.keeping.asdict())

    def _draw(self) -> None:
        aside = self.workspace.aside
        seed = aside.seed + 1 if isinstance(aside, Draws) else 0
        job = partial(draw_samples, self.view.model, seed=seed, **self.drawing.asdict())
        self.work("Drawing", lambda p: job(progress=p), partial(setattr, self.workspace, "aside"))

    def _analyse(self, analysis: Callable[..., Result]) -> None:
        model = self.view.model
        self._present(lambda progress: analysis(model, progress=progress))

    def _report(self) -> None:
        if aside := self.workspace.aside:
            self._present(lambda _: aside.result())

    def _present(self, analysis: Callable[[Progress], Result]) -> None:
        def job(progress: Progress) -> tuple[Result, dict[str, bytes]]:
            result = analysis(progress)
            return result, {name: as_png(draw()) for name, draw in result.figures.items()}

        def save(result: Result, path: Path) -> None:
            write = partial(result.save, path, overwrite=True)
            self.act(lambda: self._write(path, lambda progress: write(progress=progress)))

        self.work(
            "Analysing", job, lambda found: ResultWindow(found[0], found[1], save, self).show()
        )
