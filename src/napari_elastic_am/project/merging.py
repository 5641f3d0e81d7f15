"""Importing one project into another. A merge that was cut short can be run again."""

from collections.abc import Callable

from ..backend.errors import InputError
from ..backend.types import Progress
from .folder import Folder
from .images import Report, copy_source, counting, refreshing
from .shelf import Kind, Shelf, file_key
from .template import ProjectTemplate

Rename = Callable[[str], str]


def merge(project: Folder, other: Folder, prefix: str, progress: Progress | None) -> Report:
    if project.path.samefile(other.path):
        raise InputError(f"{project.path} cannot be imported into itself.")
    if project.ndim != other.ndim:
        raise InputError(f"{other.path} is {other.ndim}D, but {project.path} is {project.ndim}D.")

    def rename(name: str) -> str:
        return f"{prefix}/{name}"

    records = {name: other.records[name] for name in other.specimens}
    for name, record in records.items():
        if (old := project.records.get(rename(name))) and old.original != record.original:
            raise InputError(f"{project.path} has another {rename(name)}. Choose another prefix.")

    with refreshing(project) as report:
        report.notes += other.problems
        for name in counting(records, progress):
            if rename(name) in project.records:
                continue
            scan = records[name].split_from
            record = records[name].replace(
                name=rename(name), revision="", split_from=scan and rename(scan)
            )
            if record.original:
                place = f"originals/{record.original}"
                copy_source(other.path / place, project.path / place)
            if record.processed:
                # The copy is deleted with its specimen's next step, so no other may share it.
                file = f"{file_key(record.name)}-{record.processed.rpartition('-')[2]}"
                copy_source(other.source(record), project.path / "processed" / file)
                record = record.replace(processed=file)
            report.done.append(project.records.save(record).name)
        for template in other.templates.values():
            name = _merge_template(project, template, rename, report)
            _merge_contents(project, name, other, template.name, rename, report)
        for group in other.groups.values():
            members = [*map(rename, group.specimens)]
            _add(project.groups, group.replace(name=rename(group.name), specimens=members), report)

        ours, columns = project.metadata, {"project": dict.fromkeys(records, prefix)}
        project.set_metadata(
            {
                column: {rename(name): cell for name, cell in cells.items()} | ours.get(column, {})
                for column, cells in (columns | other.metadata).items()
            }
        )
    return report


def _merge_template(
    project: Folder, template: ProjectTemplate, rename: Rename, report: Report
) -> str:
    """The name that the template goes by in the project."""
    name = template.name
    while (old := project.templates.get(name)) and not old.means_the_same(template):
        name = rename(name)
    if name != template.name:
        report.notes.append(
            f"Two different templates are called {template.name}. The imported one is now {name}, "
            "with all its annotations."
        )
    if old is None:
        guide = template.guide and rename(template.guide)
        project.templates.save(template.replace(name=name, guide=guide, revision=""))
    return name


def _merge_contents(
    project: Folder, ours: str, other: Folder, theirs: str, rename: Rename, report: Report
) -> None:
    files, their_files = project.annotation_files(ours), other.annotation_files(theirs)
    for stored in filter(None, map(their_files.get, other.specimens)):
        _add(files, stored.replace(name=rename(stored.name)), report)
    for points in other.point_sets(theirs).values():
        _add(project.point_sets(ours), points.replace(name=rename(points.name)), report)
    for listed in other.image_lists(theirs).values():
        renamed = listed.replace(
            name=rename(listed.name), specimens=[*map(rename, listed.specimens)]
        )
        _add(project.image_lists(ours), renamed, report)
    for model in other.models(theirs).values():
        copy_source(other.model_path(model.name, theirs), project.models(ours).folder / model.file)
        moved = model.replace(
            name=rename(model.name),
            point_set=model.point_set and rename(model.point_set),
            image_list=model.image_list and rename(model.image_list),
            sources={rename(name): each for name, each in model.sources.items()},
        )
        _add(project.models(ours), moved, report)


def _add(shelf: Shelf[Kind], record: Kind, report: Report) -> None:
    if (old := shelf.get(record.name)) is None:
        shelf.save(record.replace(revision=""))
    elif old.model_dump() != record.model_dump():
        report.notes.append(f"Kept this project's {shelf.noun} {record.name}, which differs.")
