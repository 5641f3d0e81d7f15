"""Landmark files of every format. `registry` lists the formats, and each has a module here."""

from .files import read_landmarks, write_landmarks
from .landmark_set import Curve, LandmarkSet, Space, image_name

__all__ = ["Curve", "LandmarkSet", "Space", "image_name", "read_landmarks", "write_landmarks"]
