"""Templates as users write them: a word, or a JSON file with landmarks counted from 1."""

import json
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from ..backend.errors import InputError
from ..backend.geometry.template import Chain, Region, Template
from .masks import LARGEST_LABEL
from .scan import reading

BY_WORD = {"outline": Template.outline, "path": Template.path}


class _Region(BaseModel, extra="forbid"):
    label: int = Field(1, ge=1, le=LARGEST_LABEL)
    loops: list[Annotated[list[int], Field(min_length=3)]] = Field(min_length=1)


class _File(BaseModel, extra="forbid"):
    paths: list[Annotated[list[int], Field(min_length=2)]] = []
    regions: list[_Region] = []


def read_template(source: str | Path, count: int) -> Template:
    """The template that `source` describes, for specimens with `count` landmarks."""
    if isinstance(source, str) and source.lower() in BY_WORD:
        return BY_WORD[source.lower()](count)
    path = Path(source)
    if not path.is_file():
        raise InputError(f"The template {source} is not 'outline', 'path' or a JSON file.")
    with reading(path):
        content = json.loads(path.read_bytes())
    try:
        file = _File.model_validate(content)
    except ValidationError as error:
        problem = error.errors()[0]
        place = "/".join(map(str, problem["loc"])) or "its top"
        raise InputError(f"{path} is not a template, at {place}: {problem['msg']}.") from None

    def chain(numbers: list[int]) -> Chain:
        for number in numbers:
            if not 1 <= number <= count:
                raise InputError(f"{path} joins landmark {number}, but there are 1 to {count}.")
        return tuple(number - 1 for number in numbers)

    def loop(numbers: list[int]) -> Chain:
        return chain(numbers[:-1] if numbers[0] == numbers[-1] else numbers)

    regions = (Region(region.label, tuple(map(loop, region.loops))) for region in file.regions)
    return Template(count, tuple(map(chain, file.paths)), tuple(regions))
