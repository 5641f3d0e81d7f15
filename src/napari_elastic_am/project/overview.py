"""What a project holds, at a glance."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..backend.errors import InputError
from .annotation import Status
from .folder import Folder
from .template import ProjectTemplate


@dataclass(frozen=True)
class Overview:
    """One template's contents. `problems` says which annotation files could not be read."""

    template: ProjectTemplate
    statuses: dict[str, Status]
    point_sets: list[str]
    image_lists: list[str]
    models: dict[str, int]
    """For each model, how many annotations have changed since it was built."""
    problems: list[str]

    @classmethod
    def of(cls, project: Folder, name: str) -> "Overview":
        problems: list[str] = []
        files = project.annotation_files(name).read_all(problems)
        statuses = {
            each: files[each].status if each in files else "untouched" for each in project.specimens
        }
        try:
            models = {m: len(project.changed_since(m, name)) for m in project.models(name)}
        except InputError as error:
            models = {}
            problems += [str(error)] * (str(error) not in problems)
        shelves = project.point_sets(name), project.image_lists(name)
        sets, lists = (list(shelf.read_all(problems)) for shelf in shelves)
        return cls(project.template(name), statuses, sets, lists, models, problems)

    @property
    def lines(self) -> list[str]:
        counts, count = Counter(self.statuses.values()), len(self.template.points)
        kind = "Masks" if self.template.kind == "masks" else f"{count} landmarks"
        models = [
            f"{name} (annotations changed since: {changed})" if changed else name
            for name, changed in self.models.items()
        ]
        named = {"Point sets": self.point_sets, "Image lists": self.image_lists, "Models": models}
        tally = ", ".join(f"{n} {status}" for status, n in sorted(counts.items()))
        return [
            f"{kind}: {tally or 'no specimens'}.",
            *(f"{title}: {', '.join(names)}." for title, names in named.items() if names),
        ]


@dataclass(frozen=True)
class Contents:
    """A whole project, with the overview of one template. `columns` have text by specimen."""

    title: str = ""
    specimens: Sequence[str] = ()
    templates: Sequence[str] = ()
    overview: Overview | None = None
    columns: Sequence[tuple[str, Mapping[str, str]]] = ()
    lines: Sequence[str] = ()

    @classmethod
    def of(cls, project: Folder, template: str | None) -> "Contents":
        overview = Overview.of(project, template) if template else None
        columns: list[tuple[str, Mapping[str, str]]] = [*project.metadata.items()]
        lines = [f"Groups: {', '.join(project.groups)}."] if project.groups else []
        if overview:
            columns.insert(0, ("Status", overview.statuses))
            lines = [*overview.lines, *lines, *overview.problems[:1]]
        lines += project.problems[:1]
        return cls(
            headline(project), project.specimens, [*project.templates], overview, columns, lines
        )


def headline(project: Folder) -> str:
    count = len(project.specimens)
    return f"{project.name}: a {project.ndim}D project of {count} specimen{'s' * (count != 1)}."
