import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest

from napari_elastic_am import InputError, load_model, train
from napari_elastic_am.workflows.sample import make_sample


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    heads, path = make_sample(3), tmp_path_factory.mktemp("model") / "arch.eam"
    model = train(heads.images[:2], masks=heads.masks[:2])
    model.save(path)
    return path, heads.images[2], model.fit(heads.images[2])


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        header = json.loads(old.read("model.json"))
        change(header)
        for name in old.namelist():
            new.writestr(name, json.dumps(header) if name == "model.json" else old.read(name))
    return target


def arrays_of(path):
    with zipfile.ZipFile(path) as archive:
        return {archive.read(name) for name in archive.namelist() if name.endswith(".npy")}


def test_a_loaded_model_fits_exactly_as_the_saved_one(saved):
    path, image, fit = saved
    again = load_model(path).fit(image)
    np.testing.assert_array_equal(again.vertices, fit.vertices)
    assert again.quality == fit.quality


def test_a_file_of_format_1_opens_whole_and_segments(tmp_path):
    """It was trained on the two slices of `make_sample(2)`. Never write it again once released."""
    path = Path(__file__).parents[1] / "fixtures/model-v1.eam"
    model, heads = load_model(path), make_sample(3, seed=1)
    assert model.training_count == 2
    model.save(again := tmp_path / "again.eam")
    assert arrays_of(again) == arrays_of(path)
    for image, truth in zip(heads.images, heads.masks > 0):
        found = model.fit(image).labels > 0
        assert 2 * np.sum(found & truth) / (found.sum() + truth.sum()) > 0.85


def test_truncated_and_foreign_files_are_named(saved, tmp_path):
    whole, path = saved[0].read_bytes(), tmp_path / "other.eam"
    for content in b"", whole[: len(whole) // 2], whole[:-9], pickle.dumps({"model": 1}):
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"other\.eam is not a model, or is damaged"):
            load_model(path)


def test_a_newer_format_asks_for_an_upgrade(saved, tmp_path):
    path = rewritten(saved[0], tmp_path / "new.eam", lambda header: header.update(version=99))
    with pytest.raises(InputError, match="needs a newer version"):
        load_model(path)


def test_arrays_that_do_not_fit_together_never_reach_a_kernel(saved, tmp_path):
    def swap(header):
        mesh = header["model"]["engine"]["mesh"]
        mesh["simplices"] = mesh["border"]

    with pytest.raises(InputError, match="damaged"):
        load_model(rewritten(saved[0], tmp_path / "odd.eam", swap))
