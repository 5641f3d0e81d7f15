import numpy as np
import pytest

from napari_elastic_am import Project, Template, build_model
from napari_elastic_am.project import ProjectTemplate

TURNS = np.linspace(0, 2 * np.pi, 12, endpoint=False)


def make_ovals(path, count=8):
    """Noisy colour ovals in pixels of 0.5 mm. Every second one is thick, and red on its left."""
    project, rng = Project.create(path), np.random.default_rng(0)
    project.templates.save(ProjectTemplate.of("oval", Template.outline(12)))
    rows, columns = np.indices((64, 64)) - 32
    for at in range(count):
        height, width = 9 + 5 * (at % 2), 22 + rng.normal()
        inside = np.hypot(rows / height, columns / width) < 1
        image = 40 + 110 * inside[..., None] + rng.normal(0, 6, (64, 64, 3))
        image[..., 0] += (-1) ** at * columns
        name = project.add_array(
            f"s{at}.png", image.clip(0, 255).astype(np.uint8), is_colour=True, spacing=(0.5, 0.5)
        )
        shape = np.column_stack([height * np.sin(TURNS), width * np.cos(TURNS)])
        project.annotate(name, landmarks=32 + shape + rng.normal(0, 0.4, (12, 2)))
        project.set_metadata({"kind": {name: ("thin", "thick")[at % 2]}})
    return project


@pytest.fixture
def ovals(tmp_path):
    return make_ovals(tmp_path / "ovals")


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    return build_model(make_ovals(tmp_path_factory.mktemp("built") / "ovals"), "all", pixels=1500)
