"""Nothing is lost: not to a kill, a full disk, a read-only folder or a second writer."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from napari_elastic_am import InputError, Project
from napari_elastic_am.project import Conflict, Mark, edits

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits and permissions")
NOBODY = 65534


def files_in(folder):
    found = (Path(top, name) for top, _, names in os.walk(folder) for name in names)
    return {path.relative_to(folder): path.read_bytes() for path in found if path.name != ".lock"}


def seen_in(path):
    """All that a user could get out of a project."""
    project = Project(path)
    assert not project.problems
    seen = {"metadata": repr(project.metadata)}
    for name in project.specimens:
        marks = [mark.landmarks.tolist() for mark in project.annotation(name).values()]
        seen[name] = repr((project.image(name).tobytes(), project.scan(name).spacing, marks))
    return seen


def states_during(folder, action):
    """What a kill would leave on disk, before and after each call into the file system."""
    states = [files_in(folder)]

    def watch(frame, event, function):
        if event in ("c_call", "c_return"):
            module = function.__module__ or type(function.__self__).__module__
            if module in ("posix", "nt", "io", "_io") and (now := files_in(folder)) != states[-1]:
                states.append(now)

    sys.setprofile(watch)
    try:
        action()
    finally:
        sys.setprofile(None)
    return states


CHANGES = {
    "annotate": lambda p: p.annotate("a", landmarks=np.eye(3, 2), overwrite=True),
    "process": lambda p: p.process(edits.rotate(90), "a"),
    "undo": lambda p: p.undo("a"),
    "add": lambda p: p.add_array("c", np.arange(10_000).reshape(100, 100)),
    "metadata": lambda p: p.set_metadata({"sex": {"a": "f"}}),
}


@pytest.fixture
def worked(project):
    project.set_metadata({"site": {"a": "north"}})
    project.process(edits.resize(0.5), "a")
    project.process(edits.mirror(), "a")
    return project


@pytest.mark.parametrize("change", CHANGES)
def test_a_kill_at_any_moment_leaves_the_old_or_the_new(worked, tmp_path, change):
    before = seen_in(worked.path)
    states = states_during(worked.path, lambda: CHANGES[change](worked))
    after = seen_in(worked.path)
    assert before != after
    assert len(states) > 3
    for number, files in enumerate(states):
        for name, content in files.items():
            (path := tmp_path / str(number) / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        seen = seen_in(tmp_path / str(number))
        assert seen in (before, after)
        if seen == before:
            CHANGES[change](Project(tmp_path / str(number)))
            assert seen_in(tmp_path / str(number)) == after


COUNTER = """
import sys
from napari_elastic_am.project import Conflict, Mark, Project
project, done = Project(sys.argv[1]), 0
print(flush=True), sys.stdin.readline()
while done < int(sys.argv[2]):
    for name in sys.argv[3:]:
        while True:
            annotation = project.annotation(name)
            try:
                project.save(annotation.with_mark(Mark(annotation[()].landmarks + 1)))
                break
            except Conflict:
                pass
    print(done := done + 1, flush=True)
"""


def counters(project, *jobs):
    """Processes that start together, and add 1 to their specimens' landmarks again and again."""
    commands = ([sys.executable, "-c", COUNTER, project.path, *map(str, job)] for job in jobs)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    running = [subprocess.Popen(command, **pipes) for command in commands]
    for process in running:
        process.stdout.readline()
    for process in running:
        process.stdin.write(b"\n")
        process.stdin.flush()
    return running


def test_a_killed_process_loses_one_edit_at_most_and_blocks_nobody(project, spots):
    (process,) = counters(project, (10**9, "a"))
    told = [process.stdout.readline() for _ in range(20)]
    process.kill()
    told += process.communicate()[0].split()
    assert (project.annotation("a")[()].landmarks - spots).max() - len(told) in (0, 1)
    project.annotate("a", landmarks=spots, overwrite=True)


def test_two_processes_lose_nothing_on_their_own_specimens_or_a_shared_one(
    make_project, tmp_path, spots
):
    project = make_project(tmp_path / "p", ["a", "b", "both"])
    for process in counters(project, (60, "a", "both"), (60, "b", "both")):
        process.communicate()
        assert process.returncode == 0
    for name, count in {"a": 60, "b": 60, "both": 120}.items():
        np.testing.assert_array_equal(project.annotation(name)[()].landmarks, spots + count)


def test_the_second_to_save_a_specimen_is_told(project, spots):
    mine, theirs = project.annotation("a"), Project(project.path).annotation("a")
    project.save(theirs.with_mark(Mark(spots + 1)))
    with pytest.raises(Conflict, match="Someone else has changed the annotation of a"):
        project.save(mine.with_mark(Mark(spots + 2)))
    np.testing.assert_array_equal(project.annotation("a")[()].landmarks, spots + 1)


@contextmanager
def full_disk():
    """The system takes the first bytes of any file, and refuses the rest."""
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@posix
@pytest.mark.parametrize("change", CHANGES)
def test_a_full_disk_gives_an_error_and_leaves_the_old_data(worked, change):
    before = files_in(worked.path)
    with pytest.raises(InputError, match=r"could not be saved in .*study"), full_disk():
        CHANGES[change](worked)
    assert files_in(worked.path) == before


@contextmanager
def read_only_copy(folder):
    """Permissions do not bind root, who therefore acts as nobody for a while."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(folder, Path(scratch, "study"))
        for path in (*Path(scratch).rglob("*"), Path(scratch)):
            path.chmod(0o555)
        user = os.geteuid()
        os.seteuid(user or NOBODY)
        try:
            yield copy
        finally:
            os.seteuid(user)


@posix
def test_a_read_only_project_opens_and_refuses_every_change(worked):
    before = seen_in(worked.path)
    with read_only_copy(worked.path) as copy:
        for change in CHANGES.values():
            with pytest.raises(InputError, match=r"could not be saved in .*: Permission denied"):
                change(Project(copy))
        assert seen_in(copy) == before


def test_a_project_can_be_moved(worked, tmp_path):
    before = seen_in(worked.path)
    assert seen_in(worked.path.rename(tmp_path / "übrig")) == before


def test_a_damaged_file_is_named_and_spares_the_other_specimens(project):
    (path := project.records.path("a")).write_text("<<<<<<< HEAD")
    opened = Project(project.path)
    assert opened.specimens == ("b",)
    assert f"{path} is damaged" in opened.problems[0]


def test_a_newer_format_is_refused(project):
    header = project.path / "elastic-am.json"
    header.write_text(header.read_text().replace('"version":1', '"version":2'))
    with pytest.raises(InputError, match="newer version"):
        Project(project.path)


def test_opening_ten_thousand_specimens_needs_no_image_or_annotation(project):
    record = project.records["a"]
    for name in map("s{}".format, range(9_998)):
        project.records.path(name).write_text(record.replace(name=name).model_dump_json())
    shutil.rmtree(project.path / "originals")
    shutil.rmtree(project.path / "templates")
    opened = Project(project.path)
    assert not opened.problems
    assert opened.specimens == ("a", "b", *map("s{}".format, range(9_998)))
