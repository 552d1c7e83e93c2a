"""Running orders on Dask distributed. Data and results go over the wire; workers need no shared disk."""

import contextlib
import threading
import time
import uuid
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError
from typing import Any

from neotag.control import Run
from neotag.errors import InputError, SolverError, SolverUnavailableError
from neotag.processes.local import POLL_SECONDS, Outcomes
from neotag.processes.worker import AnyOrder, Failure, Order, Worker

_CONNECT_SECONDS = 10
_PIECE_BYTES = 8_000_000  # Dask warns of a task above 10 MB

# Inside a Dask worker: each of its threads drives one single-threaded process, for the latest batch.
_workers: dict[int, tuple[str, Worker]] = {}


class LostScheduler(SolverError):
    """The scheduler went away. The caller ends the sentence with what that means for its work."""


def _solve(batch: str, order: Order, name: str, dataset: bytes) -> Any:
    thread = threading.get_ident()
    owner, worker = _workers.get(thread, ("", None))
    if worker is None or owner != batch:
        if worker is not None:
            worker.close()
        worker = Worker(threads=1)
        _workers[thread] = (batch, worker)
    return worker.solve(order, name, dataset)


def _release(batch: str) -> None:
    for owner, worker in list(_workers.values()):
        if owner == batch:
            worker.close()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise SolverUnavailableError(
            "A scheduler needs Dask; install it with: pip install 'neotag[dask]'"
        ) from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False, direct_to_workers=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None


def check_scheduler(address: str) -> None:
    """Refuse a scheduler that cannot be reached, before the work that comes ahead of its part."""
    _connect(address).close()


def _send(client: Any, dataset: bytes) -> Any:
    """As tasks, not scattered: the scheduler's copy then survives the loss of every worker."""
    starts = range(0, len(dataset), _PIECE_BYTES)
    pieces = [client.submit(bytes, dataset[at : at + _PIECE_BYTES], pure=False) for at in starts]
    return client.submit(b"".join, pieces, pure=False)


def run_on_dask(
    orders: Sequence[tuple[AnyOrder, str]], datasets: Mapping[str, bytes], address: str, run: Run
) -> Outcomes[AnyOrder]:
    """As `run_locally`. The scheduler gives the orders of a worker that dies to the others."""
    batch = uuid.uuid4().hex
    client = _connect(address)
    from distributed import as_completed

    pending = as_completed(loop=client.loop)
    try:
        if not client.nthreads():
            run.report("waiting for the scheduler to get a worker")
        sent = {name: _send(client, dataset) for name, dataset in datasets.items()}
        keys = {f"neotag-run-{batch}-{at}": pair for at, pair in enumerate(orders)}
        pending.update(
            [
                client.submit(_solve, batch, order, name, sent[name], key=key)
                for key, (order, name) in keys.items()
            ]
        )
        while not pending.is_empty() and (pending.has_ready() or not run.should_stop):
            if not pending.has_ready():
                time.sleep(POLL_SECONDS)
                continue
            future = next(pending)
            try:
                outcome = future.result()
            except CancelledError:
                raise LostScheduler(f"Lost the Dask scheduler at {address}") from None
            except Exception as error:
                outcome = Failure.of(error)
            yield keys[future.key][0], outcome
            future.release()
    finally:
        if client.status == "running":
            with contextlib.suppress(Exception):  # the scheduler may be gone
                client.cancel(list(pending.futures))
                client.run(_release, batch, on_error="ignore")
        client.close()
