"""The live plot. The pointer's marks are painted over it, so moving never redraws it."""

from typing import Any

import numpy as np
from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.figure import Figure
from matplotlib.path import Path
from mpl_toolkits.mplot3d import proj3d
from qtpy.QtCore import QEvent, QPointF, QSize, Qt, Signal
from qtpy.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF, QWheelEvent

from ...backend.types import Floats
from ...figures.paper import any_script
from ...figures.scatter import Plot, draw_plot
from ..picker import DRAG_PIXELS

REACH = 7
Button = Qt.MouseButton


class Canvas(FigureCanvasQTAgg):
    """`pointed` and `clicked` give a point on the axes or None, and the row near it or -1."""

    pointed = Signal(object, int)
    clicked = Signal(object, int, object)
    lassoed = Signal(object)

    def __init__(self) -> None:
        super().__init__(Figure(layout="constrained", dpi=80))
        self.setMinimumSize(240, 250)
        self.plot: Plot | None = None
        self.axes: Any = None
        self._names: list[str] = []
        self._rows = np.zeros(0, np.intp)
        self._pixels: Floats | None = None
        self._trail: list[tuple[float, float]] = []
        self._near = self._chosen = -1

    def sizeHint(self) -> QSize:
        return QSize(360, 300)

    def show_plot(self, plot: Plot, names: list[str]) -> None:
        """On the same axes, the user's zoom and turn stay."""
        old, turn, limits = self.axes, None, None
        if self.plot and np.array_equal(self.plot.points, plot.points):
            if self._is_solid:
                turn = old.elev, old.azim
            elif not old.get_autoscalex_on():
                limits = self._limits
        if names is not self._names:
            self._chosen = -1
        self.figure.clear()
        self.plot, self._names, self._near, self._pixels = plot, names, -1, None
        self.axes, _ = draw_plot(self.figure, plot)
        self._rows = np.concatenate([cloud.rows for cloud in plot.clouds])
        if turn:
            self.axes.view_init(*turn)
        if limits is not None:
            self._set_limits(limits)
        self.draw_idle()

    def choose(self, row: int) -> None:
        self._chosen = row
        self.update()

    def pixel_of(self, points: Floats) -> Floats:
        """Where points that are drawn at these positions are in the widget."""
        if self._is_solid:
            points = np.column_stack(proj3d.proj_transform(*points.T, self.axes.get_proj())[:2])
        x, y = self.axes.transData.transform(points).T
        return np.column_stack([x, self.figure.bbox.height - y]) / self.device_pixel_ratio

    def draw(self) -> None:
        with any_script():
            super().draw()
        self._pixels = None

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor("black"), 1.5))
        painter.drawPolygon(QPolygonF([QPointF(*point) for point in self._trail]))
        for row in {self._near, self._chosen} - {-1}:
            for x, y in self._particles[self._rows == row]:
                painter.drawEllipse(QPointF(x, y), REACH, REACH)
        if self._near >= 0:
            name, metrics = self._names[self._near], painter.fontMetrics()
            name = metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, self.width() - 12)
            box = metrics.boundingRect(name).adjusted(0, 0, 8, 2)
            box.moveTopRight(self.rect().topRight())
            painter.fillRect(box, QColor("white"))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, name)
        painter.end()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._trail = [_place(event)] if self.plot else []

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        here = _place(event)
        if self._trail and event.buttons() & Button.RightButton:
            self._move_view(self._trail[-1], here)
            self._trail = [here]
        elif self._trail:
            self._trail.append(here)
        elif self.plot:
            point, self._near = self._under(here)
            self.pointed.emit(point, self._near)
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        trail, self._trail = self._trail, []
        self.update()
        if not trail or event.button() != Button.LeftButton:
            return
        if np.ptp(trail, axis=0).max() <= DRAG_PIXELS:
            self.clicked.emit(*self._under(trail[0]), event.modifiers())
        else:
            outline = np.array(trail)[:: len(trail) // 200 + 1]
            self.lassoed.emit(np.unique(self._rows[Path(outline).contains_points(self._particles)]))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.plot and event.button() == Button.RightButton:
            plot, self.plot = self.plot, None
            self.show_plot(plot, self._names)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.plot and not self._is_solid:
            centre, factor = self._data_at(_place(event)), 0.998 ** event.angleDelta().y()
            self._set_limits(centre[:, None] + factor * (self._limits - centre[:, None]))

    def leaveEvent(self, event: QEvent | None) -> None:
        self._near = -1
        self.update()

    @property
    def _is_solid(self) -> bool:
        return self.plot is not None and self.plot.points.shape[1] == 3

    @property
    def _particles(self) -> Floats:
        assert self.plot
        if self._pixels is None:
            self._pixels = self.pixel_of(np.vstack(self.plot.positions))
        return self._pixels

    @property
    def _limits(self) -> Floats:
        return np.array([self.axes.get_xlim(), self.axes.get_ylim()])

    def _set_limits(self, limits: Floats) -> None:
        self.axes.set(xlim=limits[0], ylim=limits[1], adjustable="box")
        self.draw_idle()

    def _move_view(self, start: tuple[float, float], end: tuple[float, float]) -> None:
        if self._is_solid:
            right, down = np.subtract(end, start) / 2
            self.axes.view_init(self.axes.elev + down, self.axes.azim - right)
            self.draw_idle()
        else:
            self._set_limits(self._limits + (self._data_at(start) - self._data_at(end))[:, None])

    def _data_at(self, pixel: tuple[float, float]) -> Floats:
        x, y = np.multiply(pixel, self.device_pixel_ratio)
        return self.axes.transData.inverted().transform((x, self.figure.bbox.height - y))

    def _under(self, pixel: tuple[float, float]) -> tuple[Floats | None, int]:
        """On three axes, a pixel says nothing of depth, so only particles are points."""
        assert self.plot
        x, y = self._particles.T
        squares = np.square(x - pixel[0]) + np.square(y - pixel[1])
        row = int(self._rows[squares.argmin()]) if squares.min() <= REACH**2 else -1
        if self._is_solid:
            return (self.plot.points[row] if row >= 0 else None), row
        point, (low, high) = self._data_at(pixel), self._limits.T
        is_inside = ((low <= point) & (point <= high)).all()
        return (point[: self.plot.points.shape[1]], row) if is_inside else (None, -1)


def _place(event: QMouseEvent | QWheelEvent) -> tuple[float, float]:
    return event.position().x(), event.position().y()
