"""Which image an annotation belongs to, and what an image's results are called."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from ..backend.errors import InputError
from .images import image_stem

MASK_ENDING = re.compile(r"(?i)(^|[-_. /])(d?seg|segmentation|mask|gt|labels?)$")
BIDS_DERIVED = re.compile(r"(?i)_(desc|label|seg)-[^_/]+")
BIDS_MODALITY = re.compile(r"(?i)((?:^|/)sub-[^/]+)_[^-_/]+$")


class ImageIndex:
    """Finds an image by a name as someone else wrote it, trying the closest reading first."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = set(names)
        self._by_path: dict[str, list[str]] = defaultdict(list)
        self._by_tail: dict[str, list[str]] = defaultdict(list)
        self._by_subject: dict[str, list[str]] = defaultdict(list)
        for name in sorted(self._names):
            stem = _key(image_stem(name))
            for key in {stem.rpartition("/")[0], BIDS_MODALITY.sub(r"\1", stem)}:
                self._by_subject[key].append(name)
            for key in {_key(name), stem}:
                self._by_path[key].append(name)
                for tail in _tails(key):
                    self._by_tail[tail].append(name)

    def for_specimen(self, specimen: str) -> str | None:
        """The image that a table's row names, with or without its suffix and folders."""
        if specimen in self._names:
            return specimen
        return self._find(specimen, [specimen, image_stem(specimen)])

    def for_mask(self, mask: str) -> str | None:
        """The image of a mask file, whose own suffix says nothing about the image's.

        A mask may be named after its image's folder, or as BIDS has it, without the modality.
        """
        stem = image_stem(mask)
        bare = MASK_ENDING.sub("", stem)
        subject = _key(BIDS_DERIVED.sub("", bare))
        keys = [subject, *_tails(subject)] if bare != stem else []
        return self._find(mask, [stem, bare, subject], map(self._by_subject.get, keys))

    def _find(
        self, name: str, spellings: list[str], others: Iterable[list[str] | None] = ()
    ) -> str | None:
        keys = [_key(spelling) for spelling in spellings]
        attempts = [
            *(self._by_path.get(key) for key in keys),
            *(self._by_tail.get(key) for key in keys),
            *(self._by_path.get(tail) for key in keys for tail in _tails(key)),
            *others,
        ]
        images = next(filter(None, attempts), [None])
        if len(images) > 1:
            raise InputError(
                f"{name} could belong to {images[0]} or to {images[1]}. "
                "Put the image's folder and suffix in its name."
            )
        return images[0]


def is_mask_name(name: str) -> bool:
    """Whether the name ends as those of masks do."""
    return bool(MASK_ENDING.search(image_stem(name)))


def output_stems(names: Iterable[str]) -> dict[str, str]:
    """A distinct stem for each image's results, even where letter case makes no difference."""
    stems = {name: image_stem(name) for name in names}
    uses = Counter(map(_key, [*stems, *stems.values()]))
    taken: set[str] = set()
    for name, stem in stems.items():
        stem, copies = stem if uses[_key(stem)] == 1 else name, 1
        while _key(stem) in taken:
            copies += 1
            stem = f"{name}~{copies}"
        taken.add(_key(stem))
        stems[name] = stem
    return stems


def _key(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().replace("\\", "/")


def _tails(path: str) -> Iterator[str]:
    """The path without its first folder, then without its first two, and so on."""
    while "/" in path:
        path = path.partition("/")[2]
        yield path
