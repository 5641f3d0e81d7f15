"""Morphologika's text files, with a title in brackets above each section."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from .landmark_set import Shape
from .matrix import MISSING_CODE, as_points, without_codes
from .text import File, chains, one_line, words, write_lines, xy_lines

MARK = r"^[ \t]*\[(individuals|rawpoints)\]"
Lines = list[tuple[int, str]]


def read(file: File) -> list[Shape]:
    sections: dict[str, Lines] = defaultdict(list)
    title = ""
    for line, text in file.lines:
        if match := re.match(r"\[([a-z]+)\]\s*(.*)", text, re.IGNORECASE):
            title, text = match[1].lower(), match[2]
        if text and text[0] not in "'\"":
            sections[title].append((line, text))

    def count(title: str) -> int:
        for line, text in sections[title]:
            return file.count(text.split()[0], line)
        raise file.error(f"the section [{title}] is missing.")

    specimens, landmarks, axes = count("individuals"), count("landmarks"), count("dimensions")
    cells = [(line, word) for line, text in sections["rawpoints"] for word in words(text)]
    if len(cells) != specimens * landmarks * axes or not cells:
        raise file.error(
            f"[rawpoints] has {len(cells)} numbers, not {specimens} × {landmarks} × {axes}."
        )
    points = without_codes(as_points(file, file.numbers(cells).reshape(specimens, -1), axes))
    names = [text for _, text in sections["names"]]
    if len(names) not in (0, specimens):
        raise file.error(f"[names] has {len(names)} names for {specimens} individuals.")
    ends = [file.count(w, line) - 1 for line, text in sections["wireframe"] for w in words(text)]
    links = chains(zip(ends[::2], ends[1::2]), landmarks)
    columns = _labels(file, sections, specimens) | _groups(sections["groups"], specimens)
    return [
        Shape(
            names[row] if names else file.unnamed(row, specimens),
            points[row],
            links=links,
            metadata={title: cells[row] for title, cells in columns.items()},
        )
        for row in range(specimens)
    ]


def _labels(file: File, sections: dict[str, Lines], count: int) -> dict[str, Sequence[str]]:
    titles = [word for _, text in sections["labels"] for word in text.split()]
    values = [text for _, text in sections["labelvalues"]]
    if len(titles) != 1 or len(values) != count:
        values = [word for text in values for word in text.split()]
    if len(values) != len(titles) * count:
        file.note("[labelvalues] does not fit [labels] and the individuals, and is passed over.")
        return {}
    return {title: values[at :: len(titles)] for at, title in enumerate(titles)}


def _groups(lines: Lines, count: int) -> dict[str, Sequence[str]]:
    """From pairs of a name and a number of consecutive individuals."""
    pairs = re.findall(r"(\S+)\s+(\d{1,9})(?!\S)", " ".join(text for _, text in lines))
    if sum(int(size) for _, size in pairs) != count:
        return {}
    return {"group": [name for name, size in pairs for _ in range(int(size))]}


def write(path: Path, shapes: Sequence[Shape]) -> None:
    first = shapes[0]
    lines = ["[individuals]", str(len(shapes)), "[landmarks]", str(len(first.points))]
    lines += ["[dimensions]", str(first.points.shape[1]), "[names]"]
    lines += [re.sub(r"^['\"\[]", "_", one_line(shape.name)) for shape in shapes]
    if first.metadata:
        lines += ["[labels]", " ".join(map(_word, first.metadata)), "[labelvalues]"]
        lines += [" ".join(map(_word, shape.metadata.values())) for shape in shapes]
    lines.append("[rawpoints]")
    for number, shape in enumerate(shapes, start=1):
        lines += [f"'#{number}", *xy_lines(shape.points, str(MISSING_CODE))]
    if first.edges:
        lines += ["[wireframe]", *(f"{start + 1} {end + 1}" for start, end in first.edges)]
    write_lines(path, lines)


def _word(text: str) -> str:
    return re.sub(r"^['\"\[,;]|\s", "_", text) or "NA"
