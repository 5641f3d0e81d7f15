"""The files that a check writes."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np

from ...backend.analysis.checks.findings import FLAGGED
from ...backend.errors import InputError
from ...backend.geometry.procrustes import centroid_sizes
from ...backend.geometry.raster import region_areas
from ...backend.types import Progress
from ...figures.report.page import Row, report_page
from ...figures.report.thumbnail import Thumbnail
from ...io.atomic import replacing
from ...io.tables import write_table
from ..threads import in_parallel
from .cases import Case
from .pictures import thumbnail_of
from .ranking import Ranking

FILES = RANKING, REPORT = "ranking.csv", "report.html"
MOST_PICTURES, SIDE = 500, 320
TITLES = {
    "quality": "Quality",
    "gap_px": "Distance from the model, px",
    "area_px2": "Area, px²",
    "centroid_size": "Centroid size",
}


def check_unused(folder: Path, names: tuple[str, ...], overwrite: bool) -> None:
    for name in () if overwrite else names:
        if (folder / name).exists():
            raise InputError(f"{folder / name} exists. Choose another folder, or add --overwrite.")


def write_ranking(
    ranking: Ranking, folder: Path, overwrite: bool, progress: Progress | None = None
) -> None:
    """`ranking.csv` comes last, so a folder that has it is complete."""
    check_unused(folder, FILES, overwrite)
    measured = [_measures(ranking, case) for case in ranking]
    names = [name for name in TITLES if any(math.isfinite(own[name]) for own in measured)]
    values = [[own[name] for name in names] for own in measured]

    def picture(case: Case) -> Thumbnail:
        return thumbnail_of(case, ranking.template, ranking.has_masks, SIDE)

    pictures: list[Thumbnail | None] = []
    for one in in_parallel(picture, shown := ranking.cases[:MOST_PICTURES]):
        pictures.append(one)
        if progress:
            progress(len(pictures), len(shown))
    pictures += [None] * (len(ranking) - len(pictures))
    rows = [
        Row(case.name, case.score, case.reason, case.detail, own, thumbnail)
        for case, own, thumbnail in zip(ranking, values, pictures)
    ]
    noun = "fits" if any(case.entry.status for case in ranking) else "annotations"
    titles = [TITLES[name] for name in names]
    page = report_page(f"Review of {len(rows)} {noun}", ranking.notes, FLAGGED, titles, rows)
    with replacing(folder / REPORT) as temporary:
        temporary.write_bytes(page.encode())

    axes = ["slice", "frame"] * any(case.entry.position != (None, None) for case in ranking)

    def cells(case: Case, own: list[float]) -> list[object]:
        head = case.entry.specimen, case.score, case.reason, int(case.is_flagged), case.detail
        return [*head, *case.entry.position[: len(axes)], *own]

    write_table(
        folder / RANKING,
        ["specimen", "score", "reason", "flagged", "detail", *axes, *names],
        map(cells, ranking, values),
        digits=5,
    )


def _measures(ranking: Ranking, case: Case) -> dict[str, float]:
    area = size = math.nan
    if ranking.has_masks:
        area = float(np.count_nonzero(case.entry.annotation))
    elif ranking.template and case.landmarks is not None:
        if ranking.template.regions and case.entry.read_image and not case.is_in_space:
            area = sum(region_areas(ranking.template, case.landmarks).values())
        else:
            size = float(centroid_sizes(case.landmarks))
    return dict(zip(TITLES, (case.entry.quality, ranking.gap(case), area, size)))
