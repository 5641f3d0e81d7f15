"""Results as Labels, Shapes and Points layers. An edit in any of them is a correction."""

from .labels import LabelsResult
from .points import PointsResult
from .shapes import ShapesResult
from .view import ResultLayer

RESULT_LAYERS: dict[str, type[ResultLayer]] = {
    view.kind: view for view in (LabelsResult, ShapesResult, PointsResult)
}
