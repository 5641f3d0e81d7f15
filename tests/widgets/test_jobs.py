import threading

import pytest


class Gated:
    """A lazy stack whose later slices make workers wait, so that a job can be caught running."""

    def __init__(self, images):
        self.images, self.shape, self.dtype = images, images.shape, images.dtype
        self.ndim, self.size = images.ndim, images.size
        self.gate, self.error = threading.Event(), None
        self.gate.set()

    def __getitem__(self, key):
        if threading.current_thread() is not threading.main_thread() and key[0] > 3:
            self.gate.wait()
            if self.error:
                raise self.error
        return self.images[key]


def workers():
    return [thread for thread in threading.enumerate() if thread.name == "elastic-am"]


@pytest.fixture
def lazy(heads, sample):
    stack = heads.viewer.layers["Heads"].data = Gated(sample.images)
    heads.press(heads.widget.train)
    yield stack
    stack.gate.set()


@pytest.fixture
def finish(heads, lazy):
    """Catches Fit all half way, and gives a function that lets its thread end."""

    def finish():
        lazy.gate.set()
        heads.qtbot.waitUntil(lambda: not workers(), timeout=300_000)
        heads.qtbot.wait(80)

    lazy.gate.clear()
    heads.click(heads.widget.fit_all)
    heads.qtbot.waitUntil(lambda: heads.widget.status.progress.bar.value() == 4, timeout=600_000)
    return finish


def test_cancel_keeps_the_finished_slices(heads, finish):
    assert not heads.widget.train.isEnabled()
    heads.click(heads.widget.status.progress.cancel)
    finish()
    labels = heads.viewer.layers["Heads labels"].data
    assert labels.any(axis=(1, 2)).tolist() == [True] * 4 + [False] * 4
    heads.press(heads.widget.fit_all)
    assert labels.any(axis=(1, 2)).all()


def test_painting_ahead_of_a_running_fit_is_kept(heads, finish):
    labels = heads.viewer.layers["Heads labels"].data
    labels[6, :5, :5] = 1
    finish()
    heads.settle()
    assert labels[6].sum() == 25


def test_deleting_every_layer_during_a_fit(heads, finish):
    heads.viewer.layers.clear()
    finish()
    assert len(heads.viewer.layers) == 0
    assert "Open an image" in heads.widget.status.hint.text()


def test_closing_the_dock_during_a_fit_loses_nothing(heads, finish):
    heads.viewer.window.remove_dock_widget(heads.dock)
    finish()
    assert len(heads.widget.workspace.segmentation.results) == 4
    heads.widget.deleteLater()
    heads.qtbot.wait(50)
    heads.viewer.dims.set_current_step(0, 1)
    heads.__init__(heads.viewer, heads.qtbot)
    heads.press(heads.widget.fit_all)
    assert heads.column("Status") == ["ok"] * 8


def test_closing_the_viewer_during_a_fit(heads, finish, monkeypatch):
    segmentation = heads.widget.workspace.segmentation
    heads.viewer.close()
    monkeypatch.setattr(type(heads.viewer), "close", lambda _: None)  # the fixture closes it too
    finish()
    assert len(segmentation.results) == 4


def test_a_failure_in_the_background_is_shown(heads, lazy):
    lazy.error = RuntimeError("no decoder")
    heads.press(heads.widget.fit_all)
    assert "no decoder" in heads.notice
    assert heads.widget.fit_all.isEnabled()
