"""Showing a plot."""

from qtpy.QtCore import Qt
from qtpy.QtGui import QPainter, QPaintEvent, QPixmap
from qtpy.QtWidgets import QWidget


class Picture(QWidget):
    """A picture that fills its space without being stretched."""

    def __init__(self, png: bytes) -> None:
        super().__init__()
        self._picture = QPixmap()
        self._picture.loadFromData(png)

    def paintEvent(self, _: QPaintEvent | None) -> None:
        ratio = self.devicePixelRatioF()
        fitted = self._picture.scaled(
            self.size() * ratio,
            Qt.AspectRatioMode.KeepAspectRatio,
            Qt.TransformationMode.SmoothTransformation,
        )
        fitted.setDevicePixelRatio(ratio)
        room = (self.size() - fitted.size() / ratio) / 2
        painter = QPainter(self)
        painter.fillRect(self.rect(), Qt.GlobalColor.white)
        painter.drawPixmap(room.width(), room.height(), fitted)
        painter.end()
