"""Writing and reading large landmark files."""

import tempfile
from dataclasses import replace
from pathlib import Path

import data
import numpy as np

from napari_elastic_am import LandmarkSet, read_landmarks, write_landmarks
from napari_elastic_am.io.formats import Space

LANDMARKS = 100
FILES = [
    ("TPS", "tps", ".tps", 1_000),
    ("TPS", "tps", ".tps", 10_000),
    ("long CSV", "table", ".csv", 1_000),
    ("long CSV", "table", ".csv", 10_000),
    ("wide CSV", "wide", ".csv", 10_000),
    ("MorphoJ", "morphoj", ".txt", 10_000),
    ("NTS", "nts", ".nts", 10_000),
    ("Morphologika", "morphologika", ".txt", 10_000),
    ("wide Excel", "wide", ".xlsx", 1_000),
    ("dlib XML", "dlib", ".xml", 1_000),
    ("ImageJ ROI set", "roi-set", ".zip", 1_000),
    ("folder of .pts", "pts", ".pts", 1_000),
    ("folder of .mrk.json", "markups", ".mrk.json", 1_000),
]


def measure(folder: Path, title: str, format: str, suffix: str, count: int) -> list[object]:
    points = np.random.default_rng(0).uniform(0, 4000, (count, LANDMARKS, 2)).round(5)
    landmarks = LandmarkSet([f"{row}.jpg" for row in range(count)], points)
    if format == "tps":
        landmarks = replace(landmarks, space=Space.Y_UP, spacing=0.02)
    path = folder / f"{format}{count}{suffix}"
    _, writing = data.timed(write_landmarks, path, landmarks, format=format)
    again, reading = data.timed(read_landmarks, path)
    error = np.abs(again.points - points).max()
    return [title, f"{count:,} × {LANDMARKS}", f"{writing:.2f}", f"{reading:.2f}", f"{error:.0e}"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        data.print_table(
            ["format", "landmarks", "write (CPU s)", "read (CPU s)", "largest change (px)"],
            (measure(Path(scratch), *file) for file in FILES),
        )
