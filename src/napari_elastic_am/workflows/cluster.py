"""Running a batch's files on the workers of a Dask scheduler, which share its file system."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from distributed import Client, Future, KilledWorker, WorkerPlugin, as_completed, get_worker

from ..backend.errors import InputError
from ..io.images import Calibrated, Series, Source
from .job import Job, Outcome, Task
from .results import ResultFolder, program_version

AHEAD = 4
"""Files in flight for each of the cluster's threads."""


class _Delivery(WorkerPlugin):
    """The scheduler hands this to each worker once, also to one that joins or restarts later."""

    def __init__(self, job: Job) -> None:
        self.job, self.version = job, program_version()


def run_on_cluster(
    address: str, job: Job, tasks: Iterable[Task], finish: Callable[[Task, Outcome], None]
) -> None:
    """Call `finish` for each task, in any order. The files of a worker that dies go to others."""
    job = replace(job, folder=ResultFolder(job.folder.root.absolute()))
    name, waiting = f"elastic-am {job.folder.root}", iter(tasks)
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        running: dict[Future[Outcome], Task] = {}
        arrivals = as_completed(loop=client.loop)

        def submit() -> None:
            room = AHEAD * max(sum(client.nthreads().values()), 4) - len(running)
            for task in islice(waiting, max(room, 0)):
                sent = _absolute(task.source)
                future = client.submit(_run, name, task.specimen, sent, task.stem, pure=False)
                running[future] = task
                arrivals.add(future)

        try:
            client.register_plugin(_Delivery(job), name=name)
            submit()
            for batch in arrivals.batches():
                for future in batch:
                    task = running.pop(future)
                    finish(task, _outcome(task, future))
                submit()
        except ImportError as error:
            raise InputError(f"The cluster at {address} lacks this program: {error}.") from None
        finally:
            with suppress(OSError, ValueError):
                client.cancel(list(running))
                client.unregister_worker_plugin(name)


def _outcome(task: Task, future: Future[Outcome]) -> Outcome:
    if future.cancelled():
        raise InputError("The scheduler was lost. Run the same command again to go on.")
    try:
        return future.result()
    except KilledWorker:
        return Outcome.failure(task, "Every worker that tried it died. They may lack the memory.")


def _run(name: str, specimen: str, source: Source, stem: str) -> Outcome:
    delivery, task = get_worker().plugins[name], Task(specimen, source, stem)
    assert isinstance(delivery, _Delivery)
    if delivery.version != program_version():
        raise InputError(f"A worker has version {program_version()}, not {delivery.version}.")
    job = delivery.job
    if not job.folder.description.exists():
        raise InputError(f"A worker cannot see {job.folder.root}. Use a shared file system.")
    return job.run(task, job.open(task))


def _absolute(source: Source) -> Source:
    if isinstance(source, Series):
        files = tuple(map(Path.absolute, source.files))
        return replace(source, path=source.path.absolute(), files=files)
    return source if isinstance(source, Calibrated) else source.absolute()
