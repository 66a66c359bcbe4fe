"""A Dask cluster as a place to run batches."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from distributed import Client, KilledWorker
from distributed.comm import CommClosedError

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
        future = client.submit(_call, shared, batch, pure=False)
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


def _call(job: Callable[[Any], Any], batch: Any) -> Any:
    return job(batch)
