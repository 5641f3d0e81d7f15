import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import pdist

from napari_elastic_am import Cancelled, InputError, Project, Template
from napari_elastic_am.project import ProjectTemplate, edits

EDITS = {
    "shrink": edits.resize(0.5),
    "enlarge": edits.resize(1.7),
    "crop": edits.crop((34, 50), (20, 29)),
    "pad": edits.crop((80, 81)),
    "keep": edits.keep([(2, 2), (2, 57), (38, 50), (38, 10)]),
    "rotate": edits.rotate(33),
    "quarter": edits.rotate(90),
    "upright": edits.upright((12, 14), (28, 30)),
    "mirror": edits.mirror(),
}


def centres(image):
    return np.array([ndimage.center_of_mass(image[..., at].astype(float)) for at in range(3)])


def landmarks(project, name="a", template=None):
    return project.annotation(name, template)[()].landmarks


@pytest.mark.parametrize("name", EDITS)
def test_landmarks_and_pixel_size_follow_the_image_and_undo_is_exact(project, spots, spotted, name):
    project.process(edits.pixel_size((0.5, 0.8)), "a")
    assert project.process(EDITS[name], "a").done == ["a"]
    np.testing.assert_allclose(landmarks(project), centres(project.image("a")), atol=0.06)
    lengths = pdist(landmarks(project) * project.scan("a").spacing)
    np.testing.assert_allclose(lengths, pdist(spots * (0.5, 0.8)))
    np.testing.assert_array_equal(project.image("b"), spotted())

    project.undo("a")
    np.testing.assert_array_equal(project.image("a"), spotted())
    np.testing.assert_array_equal(landmarks(project), spots)
    assert not list(project.path.glob("processed/*"))


def test_directions(project, spotted):
    project.process(edits.rotate(90), "a")
    np.testing.assert_array_equal(project.image("a"), np.rot90(spotted()))
    project.process(EDITS["upright"], "b")
    down, right = landmarks(project, "b")[2] - landmarks(project, "b")[0]
    assert (down, right) == pytest.approx((-16 * 2**0.5, 0))


def test_keeping_a_region_blanks_the_rest(project, spotted):
    project.process(edits.keep([(0, 0), (0, 22), (22, 22), (22, 0)]), "a")
    np.testing.assert_array_equal(project.image("a")[..., 0], spotted()[..., 0])
    assert not project.image("a")[..., 1].any()


def test_what_is_drawn_on_a_processed_image_goes_back_with_undo(project, spots):
    project.process(edits.rotate(20))
    project.annotate("a", landmarks=centres(project.image("a")), overwrite=True)
    project.undo()
    np.testing.assert_allclose(landmarks(project), spots, atol=0.06)


def test_mirroring_swaps_pairs_and_moves_masks(project, spots, spotted):
    project.templates.save(ProjectTemplate.of("paired", Template(3), pairs=[(0, 1)]))
    project.templates.save(ProjectTemplate(name="mask", kind="masks"))
    project.annotate("a", "paired", landmarks=spots)
    project.annotate("a", "mask", mask=(mask := spotted()[..., 0] // 100))
    project.process(edits.mirror())
    np.testing.assert_allclose(landmarks(project, "a", "paired"), [[12, 15], [12, 45], [28, 29]])
    np.testing.assert_array_equal(project.annotation("a", "mask")[()].mask, mask[:, ::-1])


def test_a_ruler_sets_the_pixel_size_and_dpi_does_not(project, tmp_path):
    from PIL import Image

    Image.new("L", (9, 9)).save(tmp_path / "photo.jpg", dpi=(300, 300))
    project.add_images(tmp_path / "photo.jpg")
    assert project.scan("photo.jpg").spacing is None
    project.process(edits.ruler((0, 0), (30, 40), 10))
    assert {project.scan(name).spacing for name in project.specimens} == {(0.2, 0.2)}


def test_a_step_that_cannot_be_taken_is_reported_and_cancelling_keeps_the_rest(project):
    report = project.process(edits.resize(10_000))
    assert not report.done
    assert "megapixels" in report.notes[0]

    def stop(done, total):
        if done:
            raise Cancelled

    with pytest.raises(Cancelled):
        project.process(edits.mirror(), progress=stop)
    assert [len(project.records[name].steps) for name in "ab"] == [2, 1]
    with pytest.raises(InputError, match="same place"):
        edits.ruler((1, 1), (1, 1), 5)


@pytest.fixture
def scan(tmp_path):
    """Three dark objects of 400, 600 and 800 pixels, with landmarks on the second."""
    image = np.full((100, 120), 240, np.uint8)
    image[10:30, 10:30] = image[8:38, 70:90] = image[60:80, 30:70] = 40
    project = Project.create(tmp_path / "scans")
    project.add_array("scan.png", image, spacing=(0.1, 0.1))
    project.templates.save(ProjectTemplate.of("corners", Template(3)))
    project.annotate("scan.png", landmarks=[[8, 70], [8, 89], [37, 89]])
    project.set_metadata({"plant": {"scan.png": "7"}})
    return project


def test_splitting_finds_each_object_and_undo_joins_them(scan):
    pieces = scan.split("scan.png").done
    assert list(scan.specimens) == pieces == ["scan-1", "scan-2", "scan-3"]
    assert [(scan.image(name) == 40).sum() for name in pieces] == [400, 600, 800]
    assert [each.status for each in scan.annotations()] == ["untouched", "accepted", "untouched"]
    assert (landmarks(scan, "scan-2")[0] == np.argwhere(scan.image("scan-2") == 40)[0]).all()
    assert scan.scan("scan-3").spacing == (0.1, 0.1)
    assert scan.metadata["plant"]["scan-3"] == "7"

    scan.process(edits.mirror(), "scan-1")
    assert "undo the steps of scan-1 first" in scan.undo("scan-2").notes[0]
    scan.undo("scan-1")
    assert scan.undo("scan-2").done == ["scan.png"]
    assert scan.specimens == ("scan.png",)


def test_another_split_inherits_no_annotation_from_an_undone_one(scan):
    scan.split("scan.png")
    scan.undo()
    regions = [[(0, 0), (0, 40), (40, 40), (40, 0)], [(50, 20), (50, 80), (90, 80), (90, 20)]]
    assert len(scan.split("scan.png", regions).done) == 2
    assert [each.status for each in scan.annotations()] == ["untouched"] * 2
