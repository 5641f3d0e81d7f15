"""The template beside the image: the same part of it, at the same zoom."""

from __future__ import annotations

import numpy as np
from qtpy.QtCore import QLineF, QPointF, QRectF, Qt
from qtpy.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen, QTransform
from qtpy.QtWidgets import QWidget

from ...backend.geometry.procrustes import similarity
from ...backend.types import Array, Floats
from ...layers.editing import EDGE_COLOUR
from ...project import ProjectTemplate
from ...workflows.editing import design

MARGIN = 0.15
LARGEST = 1024
"""The most pixels on a side that the picture keeps."""


def thumbnail(image: Array) -> tuple[QImage, int]:
    """A picture for the screen, and how many of the image's pixels each of its own stands for."""
    step = -(-max(image.shape[:2]) // LARGEST)
    pixels = np.nan_to_num(np.atleast_3d(image[::step, ::step])[..., :3].astype(float))
    levels = np.interp(pixels, np.percentile(pixels, [0.1, 99.9]), (0, 255)) * np.ones(3)
    rows, columns, _ = levels.shape
    content = levels.astype(np.uint8).tobytes()
    return QImage(content, columns, rows, 3 * columns, QImage.Format.Format_RGB888).copy(), step


class Guide(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setToolTip("The template. It follows the image's zoom and pan.")
        self.setFixedHeight(190)
        self.picture: tuple[QImage, int] | None = None
        self.template: ProjectTemplate | None = None
        self.box: Floats = np.array([[0.0, 0], [1, 1]])
        self._points: Floats = np.zeros((0, 2))
        self._current: int | None = None

    def show_template(self, template: ProjectTemplate, points: Floats, current: int | None) -> None:
        if template is not self.template:
            self.template, self._points = template, points
            self._edges = design.edges(template)
        self._current = current
        self.update()

    def look(self, landmarks: Floats, view: Floats) -> None:
        """Show what lies on the template where the `view`'s corners lie among the landmarks."""
        whole = np.array([self._points.min(axis=0), self._points.max(axis=0)])
        self.box = whole + MARGIN * np.ptp(whole, axis=0).max() * np.array([[-1], [1]])
        low, high = np.sort(view, axis=0)
        if np.ptp(landmarks, axis=0).any() and ((landmarks < low) | (landmarks > high)).any():
            pose = similarity(landmarks, self._points)
            self.box = pose(view.mean(axis=0)) + pose.scale * (high - low) * [[-0.5], [0.5]]
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if self.template is None:
            return
        size = np.array([self.height(), self.width()])
        zoom = (size / (np.ptp(self.box, axis=0) + 1e-9)).min()
        top, left = shift = size / 2 - zoom * self.box.mean(axis=0)
        places = [QPointF(x, y) for y, x in zoom * self._points + shift]
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            painter.fillRect(self.rect(), Qt.GlobalColor.black)
            if self.picture:
                image, step = self.picture
                painter.setTransform(QTransform(zoom * step, 0, 0, zoom * step, left, top))
                painter.drawImage(QRectF(image.rect()).translated(-0.5, -0.5), image)
                painter.resetTransform()
            painter.setPen(QColor(EDGE_COLOUR))
            for one, other in self._edges:
                painter.drawLine(QLineF(places[one], places[other]))
            painter.setPen(Qt.GlobalColor.black)
            for point, place in zip(self.template.points, places):
                painter.setBrush(QColor("white" if point.is_primary else EDGE_COLOUR))
                painter.drawEllipse(place, *[3.5 if point.is_primary else 2.0] * 2)
            if self._current is not None:
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.setPen(QPen(QColor("magenta"), 2))
                painter.drawEllipse(places[self._current], 8.0, 8.0)
