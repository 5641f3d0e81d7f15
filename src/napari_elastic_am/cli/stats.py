"""`elastic-am stats`"""

from typing import TYPE_CHECKING

from .shape_options import AnyGroup, Covariates, Leading, analysis

if TYPE_CHECKING:
    from ..backend.types import Progress
    from ..workflows.shapes import Result, ShapeSpace


@analysis
def stats(
    space: "ShapeSpace",
    progress: "Progress",
    group: AnyGroup = None,
    covariates: Covariates = None,
    components: Leading = None,
) -> "Result":
    """Align shapes, find their principal components, and test whether groups differ.

    Further tests and figures are under `elastic-am shapes`.
    """
    return space.stats(group, covariates=covariates or (), components=components, progress=progress)
