"""Landmark files of every format. `registry` lists the formats, and each has a module here."""

from .landmark_set import Curve, LandmarkSet, Space, image_name
from .reading import read_landmarks
from .writing import write_landmarks

__all__ = ["Curve", "LandmarkSet", "Space", "image_name", "read_landmarks", "write_landmarks"]
