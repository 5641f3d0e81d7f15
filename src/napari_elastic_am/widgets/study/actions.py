"""What the controls for a study's folder do."""

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from pathlib import Path

from ...backend.errors import InputError
from ...backend.geometry.midplane import Midplane
from ...layers.frames import file_of
from ...layers.scene import Scene
from ...layers.subject import Opened
from ...workflows.cohort.pairing import Pairs
from ...workflows.cohort.saving import NOT_SAVED, save_cohort
from ...workflows.cohort.subjects import Cohort, Subject, subject_of
from ...workflows.segmentation import Result, Segmentation
from ...workflows.slice_fitting import fit_slices
from ...workflows.stack import Index, Stack
from ...workflows.workspace import Notice
from ..jobs import Job, Runner

OPENING = "Opening"
Then = Callable[[], object] | None


class StudyActions:
    def __init__(self, scene: Scene, runner: Runner) -> None:
        self.scene, self._space, self._runner = scene, scene.workspace, runner

    @property
    def segmentations(self) -> dict[Hashable, Segmentation]:
        """Those of the subjects."""
        return {key: s for key, s in self._space.segmentations.items() if subject_of(s.stack)}

    @property
    def revision(self) -> object:
        """What changes with any subject's outlines or results."""
        subjects = self._space.cohort.subjects if self._space.cohort else []
        edits = sum(subject.edits for subject in subjects)
        return edits, sum(each.revision for each in self.segmentations.values())

    def has_unsaved_work(self) -> bool:
        self._take_edits()
        if not (cohort := self._space.cohort) or cohort.saved == self.revision:
            return False
        results = (r for each in self.segmentations.values() for r in each.results.values())
        return any(s.is_edited for s in cohort.subjects) or any(r.is_users for r in results)

    def open(self, root: Path) -> None:
        """Take the place of any study that is open."""
        plane = self._space.plane

        def work(job: Job) -> None:
            cohort = Cohort.open(root)
            masked = next((subject for subject in cohort.subjects if subject.mask), None)
            outlined = None
            with suppress(InputError):  # It is told when that subject is opened.
                outlined = masked.cut(None).outlined_plane() if masked and not plane else None
            job.then(self._adopt, cohort, plane or outlined)

        self._runner.start(OPENING, work)

    def show(self, subject: Subject, then: Then = None) -> None:
        cut, layers = subject.cut(self._space.plane), self.scene.subject
        layers.keep()
        edits = subject.edits

        def arrive(opened: Opened) -> None:
            layers.keep()
            if subject.edits != edits:  # painted on while it was being read
                self.show(subject, then)
                return
            subject.problem = ""
            layers.show(subject, opened)
            if opened.problem:
                self._space.notice = Notice(opened.problem, is_error=True)
            if then:
                then()

        def work(job: Job) -> None:
            try:
                job.then(arrive, Opened.read(cut))
            except InputError as error:
                subject.problem = str(error)
                job.then(layers.show, subject)
                raise

        self._runner.start(OPENING, work)

    def set_plane(self, plane: str | None) -> None:
        self._space.plane = plane
        self.follow_plane()

    def follow_plane(self, then: Then = None) -> bool:
        """Begin to cut the image in the chosen plane, unless it is already. True if begun.

        A layer from the plugin's reader stays as it is, and its file becomes a subject.
        """
        scene, space = self.scene, self._space
        scene.locate()
        subject = space.subject if scene.image is not None else scene.subject.current
        if subject:
            if space.stack and space.stack.data.plane == space.plane:
                return False
        elif space.stack and space.plane and (found := file_of(scene.image, space.stack)):
            origin, across = found
            if origin.is_cut_in(space.plane, across):
                return False
            space.cohort = space.cohort or Cohort(is_checked=True)
            subject = space.cohort.include(space.stack.name, origin.source)
        else:
            return False
        self.show(subject, then)
        return True

    def adjust(self, adjust: Midplane) -> None:
        """Move the subject's mid-sagittal plane. Fits on the old one are dropped."""
        if subject := self._space.subject:
            self._take_edits()
            subject.adjust = adjust
            if self._space.segmentation:
                self._space.segmentation.drop_fits()
            self.show(subject)

    def pair_with(self, folder: Path, then: Callable[[], object]) -> None:
        cohort = self._space.cohort
        assert cohort

        def use(pairs: Pairs) -> None:
            cohort.use(pairs)
            self.show(self.scene.subject.current or cohort.subjects[0], then)

        self._runner.start("Pairing", lambda job: job.then(use, cohort.pairs_with(folder)))

    def fit(self) -> None:
        """Fit every subject, one at a time. One that cannot be read is passed over."""
        space = self._space
        if not (space.cohort and space.study):
            raise InputError("Open a study, and train or load a model.")
        if space.subject and self.follow_plane(then=self.fit):
            return
        model, search, earlier = space.study.model, space.search, self._results()
        cuts = [subject.cut(space.plane) for subject in space.cohort.subjects]

        def work(job: Job) -> None:
            for done, cut in enumerate(cuts):

                def report(more: int, total: int, done: int = done) -> None:
                    job.progress(100 * done + 100 * more // total, 100 * len(cuts))

                try:
                    report(0, 1)
                    stack = cut.stack()
                    fits = fit_slices(model, stack, earlier.get(stack.key, {}), search, report)
                    job.then(self._record, stack, dict(fits))
                    cut.subject.problem = ""
                except InputError as error:
                    cut.subject.problem = str(error)
            if problems := [cut.subject.problem for cut in cuts if cut.subject.problem]:
                raise InputError(f"Not fitted: {len(problems)} of {len(cuts)}. {problems[0]}")

        self._runner.start("Fitting", work)

    def save(self, out: Path) -> None:
        cohort, plane, study = self._space.cohort, self._space.plane, self._space.study
        assert cohort
        results, revision = self._results(), self.revision

        def finish(notes: list[str]) -> None:
            is_whole = not any(note.startswith(NOT_SAVED) for note in notes)
            cohort.saved = revision if is_whole else None
            self._space.notice = Notice(" ".join([f"Saved in {out}.", *notes[-3:]]), not is_whole)

        def work(job: Job) -> None:
            job.then(finish, save_cohort(cohort, plane, results, study, out, job.progress))

        self._runner.start("Saving", work)

    def _take_edits(self) -> None:
        self.scene.collect()
        self.scene.subject.keep()

    def _results(self) -> dict[Hashable, dict[Index, Result]]:
        self._take_edits()
        return {key: dict(each.results) for key, each in self.segmentations.items()}

    def _adopt(self, cohort: Cohort, plane: str | None) -> None:
        self.scene.subject.forget()
        for key in self.segmentations:
            del self._space.segmentations[key]
        self._space.cohort, self._space.plane = cohort, plane
        self.show(cohort.subjects[0])

    def _record(self, stack: Stack, results: Mapping[Index, Result]) -> None:
        scene, segmentation = self.scene, self._space.segmentation_of(stack)
        if segmentation is self._space.segmentation:
            scene.collect()
            scene.want_results()
        segmentation.record(results)
