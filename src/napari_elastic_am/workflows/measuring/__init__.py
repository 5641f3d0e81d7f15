"""Measurements of outlines: sizes, thickness, and a heart's function and strain."""

from .arrays import measure
from .result import Measurements

__all__ = ["Measurements", "measure"]
