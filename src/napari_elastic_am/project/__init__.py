"""The project folder: images, templates, annotations, sets, lists, groups and models."""

from .annotation import Annotation, Mark, Status
from .augmenting import Pairing
from .exporting import STATUS
from .folder import is_project
from .images import Report
from .project import Project
from .records import Group, ImageList, ModelRecord, PointSet, Specimen
from .shelf import Conflict
from .template import Point, ProjectTemplate

__all__ = [
    "STATUS",
    "Annotation",
    "Conflict",
    "Group",
    "ImageList",
    "Mark",
    "ModelRecord",
    "Pairing",
    "Point",
    "PointSet",
    "Project",
    "ProjectTemplate",
    "Report",
    "Specimen",
    "Status",
    "is_project",
]
