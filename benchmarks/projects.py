"""Opening, reading and changing large projects."""

import tempfile
from pathlib import Path

import data
import numpy as np

from napari_elastic_am import Project, Template
from napari_elastic_am.project import ProjectTemplate, edits
from napari_elastic_am.project.overview import Contents

COUNTS = 1_000, 10_000
LANDMARKS = 100
SAVES = 100


def make(path: Path, count: int, points: np.ndarray) -> None:
    """One real specimen, and copies of its records, which is quicker than importing them."""
    project = Project.create(path)
    project.templates.save(ProjectTemplate.of("outline", Template.outline(LANDMARKS)))
    annotation = project.annotate(project.add_array("0.png", np.eye(64)), landmarks=points)
    shelves = (
        (project.records, annotation.specimen),
        (project.annotation_files(), annotation.stored),
    )
    for name in map("{}.png".format, range(1, count)):
        for shelf, record in shelves:
            shelf.path(name).write_text(record.model_copy(update={"name": name}).model_dump_json())


def measure(path: Path, count: int) -> list[object]:
    points = np.random.default_rng(0).uniform(0, 63, (LANDMARKS, 2))
    make(path, count, points)
    project, opening = data.timed(Project, path)
    assert len(project.specimens) == count
    _, listing = data.timed(Contents.of, project, "outline")
    _, reading = data.timed(project.landmark_set)
    some = project.specimens[:SAVES]
    _, saving = data.timed(
        lambda: [project.annotate(name, landmarks=points + 1, overwrite=True) for name in some]
    )
    _, scaling = data.timed(project.process, edits.pixel_size(0.1), some)
    each = (f"{1000 * seconds / SAVES:.1f}" for seconds in (saving, scaling))
    return [f"{count:,}", f"{opening:.2f}", f"{listing:.2f}", f"{reading:.2f}", *each]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = [measure(Path(folder, str(count)), count) for count in COUNTS]
    columns = ["specimens", "open, s", "all statuses, s", f"all {LANDMARKS} landmarks, s"]
    data.print_table([*columns, "save an annotation, ms", "set a pixel size, ms"], rows)


if __name__ == "__main__":
    main()
