"""A project for someone who has only images. It is kept in their home folder."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...backend.errors import InputError
from ...backend.types import Progress
from ...io.images import find_images
from ...project import Project, is_project
from ...project.shelf import file_key
from ..keeping import Work, keep_as_project


def project_for_folder(folder: Path, progress: Progress) -> tuple[Project, list[str]]:
    """The folder if it is a project, or else that of its images, and what could not be read."""
    if is_project(folder):
        return Project(folder), []
    if not find_images(folder):
        raise InputError(f"{folder} has no images.")
    path = _home(folder.resolve().name, bytes(folder.resolve()))
    project = Project(path) if is_project(path) else Project.create(path)
    return project, project.add_images(folder, progress=progress).notes


def project_for_images(works: Sequence[Work], progress: Progress) -> Project:
    """The project of these pixels: the same one whenever they are opened again."""
    content, stacks = hashlib.sha256(), [work.stack for work in works]
    for done, stack in enumerate(stacks):
        progress(done, len(stacks))
        for index in stack.indices:
            content.update(stack.image(index).tobytes())
    path = _home(stacks[0].name, content.digest())
    if is_project(path):
        return Project(path)
    return keep_as_project(path, [partial(replace, work) for work in works], None, progress)


def _home(name: str, identity: bytes) -> Path:
    words = file_key(name).rpartition("-")[0]
    return Path.home() / "elastic-am" / f"{words}-{hashlib.sha256(identity).hexdigest()[:8]}"
