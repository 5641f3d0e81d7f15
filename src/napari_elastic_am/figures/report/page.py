"""Putting the page together. All that users named reaches it as JSON, and is shown as text."""

from __future__ import annotations

import base64
import hashlib
import io
import json
import math
from collections.abc import Mapping, Sequence
from importlib.resources import files
from string import Template
from typing import NamedTuple

from .thumbnail import LAYERS, Thumbnail


class Row(NamedTuple):
    """`values` are the numbers under the page's `measures`."""

    name: str
    score: float
    reason: str
    detail: str
    values: Sequence[float]
    thumbnail: Thumbnail | None


def report_page(
    title: str, notes: Sequence[str], limit: float, measures: Sequence[str], rows: Sequence[Row]
) -> str:
    """The rows come worst first, and those with a score of `limit` or more are flagged."""
    data = {
        "title": title,
        "notes": notes,
        "limit": limit,
        "measures": measures,
        "colours": LAYERS,
        "rows": [
            {
                "name": row.name,
                "score": math.floor(1000 * row.score) / 1000,
                "reason": row.reason,
                "detail": row.detail,
                "values": [float(f"{v:.4g}") if math.isfinite(v) else None for v in row.values],
                "picture": row.thumbnail and _packed(row.thumbnail),
            }
            for row in rows
        ],
    }
    page, style, script = (
        files(__package__).joinpath(f"page.{suffix}").read_text("utf-8")
        for suffix in ("html", "css", "js")
    )
    return Template(page).substitute(
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _packed(thumbnail: Thumbnail) -> Mapping[str, object]:
    jpeg = io.BytesIO()
    if thumbnail.picture:
        thumbnail.picture.save(jpeg, "JPEG", quality=80)
    return {
        "size": thumbnail.size,
        "jpeg": base64.b64encode(jpeg.getvalue()).decode(),
        "lines": {
            name: [line.round(1).ravel().tolist() for line in lines]
            for name, lines in thumbnail.lines.items()
        },
    }
