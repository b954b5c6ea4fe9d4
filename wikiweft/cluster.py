"""A Dask cluster behind the standard executor interface."""

import logging
import warnings
from collections.abc import Callable
from concurrent.futures import Executor, Future
from importlib.util import find_spec
from typing import Any

from wikiweft.errors import UsageError, WikiweftError
from wikiweft.progress import notify
from wikiweft.version import VERSION

CONNECT_SECONDS = 5
WORKER_WAIT_SECONDS = 30


class Cluster(Executor):
    """Dask reruns the tasks of a worker that dies, so callers see only their outcomes."""

    def __init__(self, address: str) -> None:
        if not find_spec("distributed"):
            raise WikiweftError("--cluster needs Dask; run: pip install 'wikiweft[cluster]'")
        from distributed import Client

        self._address = address
        # Dask logs whole tracebacks for failures that reach the user here as one line.
        logging.getLogger("distributed").setLevel(logging.CRITICAL + 1)
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except OSError as error:
            raise WikiweftError(
                f"No Dask scheduler answers at {address}; check the address, or start one with "
                "`dask scheduler`."
            ) from error
        except (ValueError, TypeError) as error:
            raise UsageError(
                f"cluster cannot be {address!r}; give an address such as tcp://127.0.0.1:8786."
            ) from error
        try:
            self.threads = self._check_workers()
        except BaseException:
            self._client.close()
            raise
        self._executor = self._client.get_executor(pure=False)

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future:
        from distributed import KilledWorker

        outcome: Future = Future()

        def settle(remote: Future) -> None:
            if not outcome.set_running_or_notify_cancel():
                return
            if remote.cancelled():
                outcome.set_exception(self._lost())
            elif isinstance(error := remote.exception(), KilledWorker):
                message = "One task killed several workers in turn; give them more memory."
                outcome.set_exception(WikiweftError(message))
            elif error:
                outcome.set_exception(error)
            else:
                outcome.set_result(remote.result())

        if self._client.status != "running":
            raise self._lost()
        task = self._executor.submit(_run, VERSION, function, *arguments, **named)
        task.add_done_callback(settle)
        return outcome

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._client.close(timeout=CONNECT_SECONDS)

    def _lost(self) -> WikiweftError:
        return WikiweftError(
            f"The Dask scheduler at {self._address} went away; run again to resume."
        )

    def _check_workers(self) -> int:
        # Defined here so that it travels as code, and runs on a worker that lacks wikiweft.
        def installed_version() -> str:
            try:
                from wikiweft.version import VERSION
            except ImportError:
                return "none"
            return VERSION

        if not self._client.nthreads():
            notify(f"Waiting for a worker to join {self._address}.")
            try:
                self._client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
            except TimeoutError as error:
                raise WikiweftError(
                    f"The scheduler has no workers; start some with `dask worker {self._address}`."
                ) from error
        for worker, version in self._client.run(installed_version, on_error="ignore").items():
            if version != VERSION:
                raise _mismatch(f"Worker {worker}", version, VERSION)
        return sum(self._client.nthreads().values())


def _run(version: str, function: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
    """Checks again on the worker, which may have joined after the run began."""
    if version != VERSION:
        raise _mismatch("A worker", VERSION, version)
    return function(*arguments, **named)


def _mismatch(worker: str, found: str, wanted: str) -> WikiweftError:
    return WikiweftError(
        f"{worker} has wikiweft version {found} and this machine has {wanted}; "
        "install the same version on both."
    )
