import numpy as np
from qtpy.QtCore import QMetaObject, QTimer
from qtpy.QtWidgets import QApplication, QLineEdit, QMessageBox

from napari_elastic_am.widgets.evaluation import EvaluationWindow
from napari_elastic_am.widgets.options import Options


def save(user, window, folder, reply=None):
    def answer():
        box = QApplication.activeModalWidget()
        if isinstance(box, QMessageBox):
            box.button(reply).click()
        else:
            QTimer.singleShot(10, answer)

    def choose():
        dialog = QApplication.activeModalWidget()
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(folder))
        QMetaObject.invokeMethod(dialog, "accept")
        if reply:
            answer()

    QTimer.singleShot(0, choose)
    user.click(window.save)


def test_evaluate_shows_and_saves_what_it_found(heads, tmp_path):
    heads.widget.findChild(Options).method.setCurrentText("paper-eam")
    heads.press(heads.widget.evaluate)
    assert not heads.notice
    window = heads.widget.findChild(EvaluationWindow)
    assert window.isVisible()
    assert "On 5 held-out images" in window.summary.text()
    assert "The method was paper-eam." in window.summary.text()
    assert "more annotations" in window.summary.text().lower()
    assert window.evaluation.values("dice").mean() > 0.85
    assert window.tabs.count() == 3

    scores = tmp_path / "scores.csv"
    scores.write_text("mine")
    save(heads, window, tmp_path, QMessageBox.StandardButton.No)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    save(heads, window, tmp_path, QMessageBox.StandardButton.Yes)
    assert scores.read_text().count(",mm,") == 5
    assert (tmp_path / "worst_cases.png").exists()


def test_evaluating_can_be_cancelled(heads):
    heads.settle()
    heads.click(heads.widget.evaluate)
    heads.qtbot.waitUntil(heads.widget.status.progress.cancel.isVisible, timeout=60_000)
    heads.click(heads.widget.status.progress.cancel)
    heads.press(heads.widget.train)
    assert heads.widget.findChild(EvaluationWindow) is None


def test_one_annotated_slice_is_too_few(user, sample):
    outlines = np.zeros_like(sample.masks)
    outlines[0] = sample.masks[0]
    user.viewer.add_image(sample.images)
    user.viewer.add_labels(outlines)
    user.press(user.widget.evaluate)
    assert "at least 2 annotated images" in user.notice
