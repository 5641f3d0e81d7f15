import csv
import shutil
import sys

import numpy as np
import pytest
from PIL import Image

from napari_elastic_am import train
from napari_elastic_am.cli.app import main
from napari_elastic_am.io.landmarks import COLUMNS, landmark_rows
from napari_elastic_am.io.tables import write_table
from napari_elastic_am.workflows.batch import fit_folder
from napari_elastic_am.workflows.review import opinions
from napari_elastic_am.workflows.sample import make_sample


@pytest.fixture(scope="session")
def heads():
    return make_sample(30, seed=3)


@pytest.fixture(scope="session")
def model(heads):
    return train(heads.images[:10], masks=heads.masks[:10])


@pytest.fixture(scope="session")
def outlines(heads, model):
    return np.array([model.fit(image).landmarks for image in heads.images])


@pytest.fixture
def one_model(monkeypatch, model):
    """Spares the training of a model for each fold, where the opinions aren't what is tested."""
    monkeypatch.setattr(opinions, "train", lambda *_, **__: model)


@pytest.fixture(scope="session")
def images(heads, tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    for index, image in enumerate(heads.images[:8]):
        Image.fromarray(image).save(folder / f"head{index}.png")
    Image.fromarray(np.zeros_like(image)).save(folder / "blank.png")
    return folder


@pytest.fixture(scope="session")
def fitted(model, images, tmp_path_factory):
    fit_folder(model, images, out := tmp_path_factory.mktemp("fitted"))
    return out


@pytest.fixture
def batch(fitted, tmp_path, one_model):
    return shutil.copytree(fitted, tmp_path / "batch")


@pytest.fixture
def command(monkeypatch):
    def run(*words):
        monkeypatch.setattr(sys, "argv", ["elastic-am", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code

    return run


@pytest.fixture(scope="session")
def rows():
    return lambda path: list(csv.DictReader(path.read_text("utf-8").splitlines()))


@pytest.fixture(scope="session")
def write_shapes():
    def write(path, shapes):
        named = (landmark_rows(f"head{index}.png", own) for index, own in enumerate(shapes))
        write_table(path, COLUMNS, (row for own in named for row in own))
        return path

    return write
