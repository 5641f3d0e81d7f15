"""Where the images of a batch are, so that its output folder can be reviewed by itself."""

import json
from pathlib import Path

from ..io.atomic import replacing
from ..io.scan import reading
from .results import ResultFolder

NAME = ".source.json"


def remember_images(folder: ResultFolder, images: Path) -> None:
    with replacing(folder.root / NAME) as temporary:
        temporary.write_text(json.dumps({"version": 1, "images": str(images.absolute())}))


def remembered_images(folder: ResultFolder) -> Path | None:
    if not (path := folder.root / NAME).exists():
        return None
    with reading(path):
        return Path(json.loads(path.read_bytes())["images"])
