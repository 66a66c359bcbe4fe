"""A Dask cluster as a place to run batches."""

import hashlib
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker
from distributed.comm import CommClosedError
from threadpoolctl import threadpool_limits

from scmfa.errors import UserError

CONNECT_SECONDS = 5
WORKER_SECONDS = 30


@contextmanager
def workers(address: str, job: Callable[[Any], Any]) -> Iterator[tuple[Callable[[Any], Callable[[], Any]], int]]:
    """Yields a function that starts `job` on a batch and returns a way to wait for it, and the cluster's threads."""
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {address}. Check the address, or drop --scheduler.") from error

    def require_workers() -> None:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError as error:
            raise UserError(f"The scheduler has no workers. Start some with: dask worker {address}") from error

    def result_of(future: Any) -> Any:
        while True:
            try:
                return future.result(timeout=CONNECT_SECONDS)
            except TimeoutError:
                require_workers()
            except KilledWorker as error:
                raise UserError("Workers keep dying on one batch of images. Give them more memory.") from error
            except ImportError as error:
                raise UserError(f"A worker lacks a package ({error}). Install there what is installed here.") from error

    def submit(batch: Any) -> Callable[[], Any]:
        future = client.submit(_call, source_digest(), shared, batch, pure=False)
        return lambda: result_of(future)

    with client:
        try:
            require_workers()
            # A task's result can be made again when the worker that holds it dies, and scattered data cannot.
            shared = client.submit(lambda: job, pure=False)
            yield submit, sum(client.nthreads().values())
        except Exception as error:
            # Which error Dask raises depends on the call that was under way, so the client's state decides too.
            if client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
                raise
            raise UserError(
                f"Lost the Dask scheduler at {address}. Restart it or drop --scheduler, and run the command again."
            ) from error


@cache
def source_digest() -> str:
    """A hash of the package's code, whatever its line ends. Two commits can bear one version number."""
    texts = sorted(path.read_text("utf-8") for path in Path(__file__).parents[1].rglob("[!.]*.py"))
    return hashlib.sha256("".join(texts).encode()).hexdigest()


def _call(client_source: str, job: Callable[[Any], Any], batch: Any) -> Any:
    # Other code may give other vectors, which the cache would keep as the client's own.
    if client_source != source_digest():
        raise UserError("A worker has another version of scmfa. Install this one there, and restart the worker.")
    threadpool_limits(1)  # as on the client. It is not put back, since the worker's other threads share it
    return job(batch)
