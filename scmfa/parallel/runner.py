"""Parallel execution, on threads or on a Dask cluster, with results in the order of their inputs."""

import os
import re
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from scmfa.errors import UserError

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]  # what is being done, how many are done, and of how many


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass
class Runner:
    """Each item runs on one thread, BLAS included, so no result depends on `jobs`."""

    jobs: int = field(default_factory=available_cores)
    device: str = "cpu"
    scheduler: str | None = None
    progress: Progress = field(default=lambda description, done, total: None)

    @property
    def local(self) -> "Runner":
        """The same without the cluster, for a job that is too light to send or does not pickle."""
        return replace(self, scheduler=None)

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], description: str, *, at_once: int | None = None
    ) -> Iterator[Result]:
        """`function` of each item, on this machine. `at_once` caps the threads, where an item takes much memory."""
        threads = min(self.jobs, at_once or self.jobs)
        with self.blas(1), _serial_opencv(), _threads(threads) as pool:
            results = _in_order(lambda item: pool.submit(function, item).result, items, 2 * threads)
            yield from self.counted(results, description, len(items))

    def spread(self, function: Callable[[Item], Result], items: Sequence[Item], description: str) -> Iterator[Result]:
        """`function` of each image, in batches, on the cluster if there is one. `function` must pickle."""
        size = max(1, min(8, len(items) // (8 * self.jobs)))
        batches = [items[start : start + size] for start in range(0, len(items), size)]
        job = partial(_run_batch, function)
        with self.blas(1), _serial_opencv(), self._workers(job, remote=bool(items)) as (submit, width):
            results = chain.from_iterable(_in_order(submit, batches, 4 * width))
            yield from self.counted(results, description, len(items))

    def blas(self, threads: int | None = None) -> AbstractContextManager[Any]:
        return threadpool_limits(threads or self.jobs)

    @contextmanager
    def _workers(self, job: Callable[[Any], Any], remote: bool) -> Iterator[tuple[Callable[[Any], Any], int]]:
        if self.scheduler and remote:
            try:
                from scmfa.parallel.cluster import workers
            except ImportError as error:
                raise UserError("--scheduler needs Dask. Run: pip install distributed") from error
            with workers(self.scheduler, job) as found:
                yield found
        else:
            with _threads(self.jobs) as pool:
                yield (lambda batch: pool.submit(job, batch).result), self.jobs

    def counted(self, results: Any, description: str, total: int | None = None) -> Iterator[Any]:
        """`results` as they are, while `progress` hears of each. A step with no description is too short to show."""
        total = len(results) if total is None else total
        shown = self.progress if description and total else lambda *_: None
        shown(description, 0, total)
        for done, result in enumerate(results, 1):
            shown(description, done, total)
            yield result


@contextmanager
def _serial_opencv() -> Iterator[None]:
    """OpenCV's own threads spin between small jobs, on the cores that the other items need."""
    if cv2 := sys.modules.get("cv2"):
        before = cv2.getNumThreads()
        cv2.setNumThreads(1)
    try:
        yield
    finally:
        if cv2:
            cv2.setNumThreads(before)


@contextmanager
def _threads(count: int) -> Iterator[ThreadPoolExecutor]:
    pool = ThreadPoolExecutor(count)
    try:
        yield pool
    except RuntimeError as error:
        # Python and torch report a failed allocation, of a thread's stack or of a tensor, in these words.
        if re.search("can't start new thread|can't allocate memory|not enough memory|out of memory", str(error)):
            raise MemoryError(str(error)) from error
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _run_batch(function: Callable[[Item], Result], batch: Sequence[Item]) -> list[Result]:
    return [function(item) for item in batch]


def _in_order(submit: Callable[[Item], Callable[[], Result]], items: Iterable[Item], ahead: int) -> Iterator[Result]:
    """Keep at most `ahead` items under way, which bounds the memory of results that wait their turn."""
    waiting: deque[Callable[[], Result]] = deque()
    for item in items:
        waiting.append(submit(item))
        if len(waiting) >= ahead:
            yield waiting.popleft()()
    while waiting:
        yield waiting.popleft()()
