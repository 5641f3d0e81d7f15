import shutil

import numpy as np
import pytest

from napari_elastic_am import Editor, Project, save_template, template_from_mask
from napari_elastic_am.backend.geometry.raster import rasterise
from napari_elastic_am.workflows.sample import make_sample


@pytest.fixture(scope="session")
def heads():
    return make_sample(5)


@pytest.fixture(scope="session")
def unannotated(heads, tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("editing") / "heads")
    for name, image in zip("abcde", heads.images):
        project.add_array(name, image)
    save_template(project, template_from_mask(heads.masks[0], 24).replace(guide="a"))
    return project


@pytest.fixture(scope="session")
def lesson(unannotated, tmp_path_factory):
    """What the first image teaches."""
    copy = shutil.copytree(unannotated.path, tmp_path_factory.mktemp("editing") / "taught")
    editor = Editor(Project(copy))
    editor.open("a")
    editor.accept()
    return editor.study()


@pytest.fixture
def project(unannotated, tmp_path):
    return Project(shutil.copytree(unannotated.path, tmp_path / "heads"))


@pytest.fixture
def editor(project, lesson):
    """The first image is accepted and learned, and the second is open."""
    editor = Editor(project)
    editor.open("a")
    editor.accept()
    editor.lesson = lesson
    editor.open("b")
    return editor


@pytest.fixture
def overlap():
    def dice(template, points, mask):
        drawn = rasterise(template.joins, points, mask.shape) > 0
        return 2 * np.sum(drawn & (mask > 0)) / (drawn.sum() + np.sum(mask > 0))

    return dice
