from threading import Event

import nibabel
import numpy as np
import pytest
from PIL import Image
from qtpy.QtCore import QMetaObject, QTimer
from qtpy.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QFileDialog,
    QInputDialog,
    QLineEdit,
)

from napari_elastic_am import Project, Template, load_model
from napari_elastic_am.project import ProjectTemplate
from napari_elastic_am.project.overview import Contents
from napari_elastic_am.widgets.dock import PLUGIN
from napari_elastic_am.widgets.project.dialogs import ImportDialog
from napari_elastic_am.widgets.project.joining import JoinDialog

POINTS = np.array([[12.0, 14], [12, 44], [28, 30]])


def turn_to_project(user):
    """The same user, in the Project widget."""
    user.dock.hide()
    user.viewer.window.resize(900, 700)  # Painting without a graphics card is most of the time.
    user.dock, user.widget = user.viewer.window.add_plugin_dock_widget(PLUGIN, "Project")
    widget = user.widget
    user.settle = lambda: user.qtbot.waitUntil(
        lambda: widget.workspace.activity is None and widget.reading.is_idle, timeout=300_000
    )
    user.settle()
    return widget


def on_dialog(kind, fill):
    """Fill in and accept the next dialog of a kind."""
    if isinstance(dialog := QApplication.activeModalWidget(), kind):
        fill(dialog)
        QMetaObject.invokeMethod(dialog, "accept")  # which is protected
    else:
        QTimer.singleShot(10, lambda: on_dialog(kind, fill))


def answer(path):
    on_dialog(QFileDialog, lambda d: d.findChild(QLineEdit, "fileNameEdit").setText(str(path)))


@pytest.fixture
def project(tmp_path):
    project = Project.create(tmp_path / "leaves")
    project.templates.save(ProjectTemplate.of("leaf", Template.outline(3)))
    image = np.zeros((40, 60), np.uint8)
    image[5:15, 5:20] = image[22:36, 35:55] = 200
    for name in "ab":
        project.annotate(project.add_array(name, image, spacing=(0.5, 0.5)), landmarks=POINTS)
    return project


def test_a_project_is_made_and_filled(user, tmp_path):
    widget = turn_to_project(user)
    for folder in "images", "new":
        (tmp_path / folder).mkdir()
    for name in "ab":
        Image.new("L", (60, 40)).save(tmp_path / f"images/{name}.png")
    (tmp_path / "p.csv").write_text("specimen,landmark,x,y\nb,1,3,4\nb,2,9,4\nb,3,5,20\n")
    (tmp_path / "m.csv").write_text("specimen,site\nb,north\nz,south\n")
    on_dialog(ImportDialog, lambda dialog: dialog.template.setCurrentText("tips"))
    for entry, path in [
        ("2D project…", "new"),
        ("Folder of images…", "images"),
        ("Landmarks…", "p.csv"),
        ("Metadata…", "m.csv"),
    ]:
        answer(tmp_path / path)
        user.press(widget.entries[entry])
    assert "Found no match for z" in user.notice
    assert widget.template.currentText() == "tips"
    assert user.column("Status") == ["untouched", "accepted"]
    widget.search.setText("NORTH")
    user.click_row(0)
    assert [layer.name for layer in user.viewer.layers] == ["b", "tips"]
    np.testing.assert_array_equal(user.viewer.layers["tips"].data, [[4, 3], [4, 9], [20, 5]])

    user.press(widget.entries["Remove selected"])
    assert Project(tmp_path / "new").specimens == ("a.png",)
    kinds = QAbstractButton, QComboBox, QAbstractSpinBox
    controls = [each for each in widget.findChildren(kinds) if each.isVisible()]
    assert all(each.toolTip() for each in controls if not widget.table.isAncestorOf(each))
    assert widget.widget().minimumSizeHint().width() <= 380
    user.viewer.window.remove_dock_widget(user.dock)
    assert not user.viewer.layers


def test_a_dropped_project_opens_and_is_processed_on_the_canvas(user, project):
    user.viewer.open(project.path, plugin=PLUGIN)
    widget, layers = turn_to_project(user), user.viewer.layers
    tools = widget.tools
    assert widget.title.text() == "leaves: a 2D project of 2 specimens."
    user.press(tools.toggleButton())

    user.choose(tools.tool, "Crop")
    tools.columns.setValue(21), tools.rows.setValue(11)
    user.click_canvas((3, 3))
    user.click_canvas((6, 22))  # the second landmark, in millimetres
    user.press(tools.apply)
    assert layers["a"].data.shape == (11, 21)
    np.testing.assert_array_equal(layers["leaf"].data[1], (5, 10))
    user.press(tools.undo, widget.next)
    assert project.image("a").shape == layers["b"].data.shape == (40, 60)

    user.choose(tools.tool, "Ruler")
    user.choose(tools.scope, "All")
    user.press(tools.apply)
    assert "Click two points" in user.notice
    user.click_canvas((10, 5))
    user.click_canvas((10, 25))
    user.press(tools.apply)
    assert project.scan("a").spacing == pytest.approx((0.25, 0.25), rel=0.01)

    user.choose(tools.tool, "Split")
    user.choose(tools.scope, "This")
    layers["Regions"].add_rectangles([[20, 30], [38, 58]])
    user.press(tools.apply)
    assert user.column("Specimen") == ["a", "b-1"]
    assert widget.workspace.specimen == "b-1"
    user.press(tools.undo)
    user.choose(tools.scope, "All")
    user.press(tools.apply)
    assert len(user.column("Specimen")) == 4


def test_templates_are_joined_by_an_edited_table_and_means_are_added(user, project, tmp_path):
    widget = turn_to_project(user)
    project.set_metadata({"site": {"a": "north", "b": "north", "c": "north"}})
    project.annotate(
        project.add_array("c", np.eye(60), spacing=(1, 1)), landmarks=POINTS * (1, 1.1)
    )
    widget.workspace.open_project(project)
    user.press(widget.entries["Join templates…"])
    dialog = widget.findChild(JoinDialog)
    answer(project.path)
    user.press(dialog.add)
    dialog.table.item(0, 2).setText("b")
    (tmp_path / "joined").mkdir()
    answer(tmp_path / "joined")
    user.press(dialog.join)
    assert user.column("leaf 2 specimen") == ["b", "b", "c"]
    assert len(user.viewer.layers[-1].data) == 6

    widget.workspace.open_project(project)
    on_dialog(QInputDialog, lambda dialog: dialog.setTextValue("site"))
    user.press(widget.entries["Add group means…"])
    assert user.column("Specimen")[-1].startswith("mean of north")


def save_as_project(user, path):
    path.mkdir()
    answer(path)
    user.press(user.widget.save_project)
    assert user.notice.startswith("Saved as the project")
    return Project(path)


def test_work_begun_in_segment_becomes_a_project(heads, sample, tmp_path):
    heads.segment()
    saved = save_as_project(heads, tmp_path / "p")
    np.testing.assert_array_equal(saved.image("Heads"), sample.images)
    assert saved.scan("Heads").spacing == pytest.approx(sample.spacing)
    for (index,), mark in (annotation := saved.annotation("Heads")).items():
        assert mark.status == ("accepted" if index in sample.outlined else "proposed")
        assert (mark.mask == sample.masks[index]).mean() > (0.99, 0.99999)[index in sample.outlined]
    assert len(annotation) == len(sample.images)
    assert load_model(saved.model_path("model")).training_count == len(sample.outlined)
    assert saved.changed_since("model") == []


def test_a_study_becomes_a_project_whose_masks_lie_on_its_scans(user, tmp_path):
    (tmp_path / "study").mkdir()
    mask = np.zeros((20, 24, 4), np.uint8)
    mask[3:9, 5:16, 1] = 2
    affine = np.diag([1.0, 1, 5, 1])
    for name, volume in {"a": mask + 7, "a_mask": mask, "b": mask}.items():
        nibabel.save(nibabel.Nifti1Image(volume, affine), tmp_path / f"study/{name}.nii.gz")
    user.widget.do.study.open(tmp_path / "study")
    user.settle()
    saved = save_as_project(user, tmp_path / "p")
    assert saved.specimens == ("a.nii.gz", "b.nii.gz")
    saved.export_masks(tmp_path / "out")
    np.testing.assert_array_equal(nibabel.load(tmp_path / "out/a.nii.gz").dataobj, mask)


def test_closing_the_window_while_a_project_is_read(user, project, monkeypatch):
    widget, begun, closed = turn_to_project(user), Event(), Event()

    def read_slowly(*_):
        begun.set()
        closed.wait(60)

    monkeypatch.setattr(Contents, "of", read_slowly)
    widget.workspace.open_project(project)
    user.qtbot.waitUntil(begun.is_set, timeout=60_000)
    with user.qtbot.waitSignal(widget.destroyed):
        user.viewer.close()
    closed.set()
