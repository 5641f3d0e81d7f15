import numpy as np
import pytest

from napari_elastic_am import Project, Template
from napari_elastic_am.project import ProjectTemplate

SPOTS = np.array([[12.0, 14], [12, 44], [28, 30]])


@pytest.fixture
def spots():
    return SPOTS.copy()


@pytest.fixture(scope="session")
def spotted():
    """Draws a spot at each point, each in a colour channel of its own."""

    def draw(points=SPOTS, shape=(40, 60)):
        offsets = np.indices(shape).transpose(1, 2, 0)[:, :, None] - points
        return (250 * np.exp(-np.square(offsets).sum(axis=-1) / 8)).astype(np.uint8)

    return draw


@pytest.fixture(scope="session")
def make_project(spotted):
    def make(path, names=("a", "b")):
        project = Project.create(path)
        project.templates.save(ProjectTemplate.of("spots", Template.outline(3)))
        for name in names:
            project.add_array(name, spotted(), is_colour=True, spacing=(0.5, 0.5))
            project.annotate(name, landmarks=SPOTS)
        return project

    return make


@pytest.fixture
def project(make_project, tmp_path):
    return make_project(tmp_path / "study")
