"""Requests run in the background. Their answers come back to the thread that has the workspace."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

from wikiweft.crawler.limits import Interface, Limiter
from wikiweft.crawler.transport import NotFoundError, Request, Transport

_GRACE_SECONDS = 1  # For answers that are on their way when a crawl stops.

Outcome = tuple[Request, bytes | Exception]


class Fetcher:
    """``keep`` is given every answer as it comes, whichever one is being waited for."""

    def __init__(
        self,
        transport: Transport,
        limiter: Limiter,
        keep: Callable[[list[tuple[Request, bytes]]], None],
    ) -> None:
        self._transport = transport
        self._keep = keep
        self._pending: set[Request] = set()
        self._not_found: dict[Request, NotFoundError] = {}
        self._outcomes: SimpleQueue[Outcome] = SimpleQueue()
        self._queues: dict[Interface, SimpleQueue[Request | None]] = {}
        self._threads: list[Interface] = []
        for interface, allowance in limiter.allowances.items():
            queue = self._queues.setdefault(interface, SimpleQueue())
            for _ in range(allowance.at_once):
                # An executor's threads would hold up Ctrl-C until a stalled server gave in.
                threading.Thread(target=self._serve, args=(queue,), daemon=True).start()
                self._threads.append(interface)

    def start(self, request: Request) -> None:
        if request not in self._pending and request not in self._not_found:
            self._pending.add(request)
            self._queues[request.interface].put(request)

    def fetch(self, request: Request) -> bytes:
        """Wait for one answer. A failure of any request, but for a missing page, ends the wait."""
        self.start(request)
        while request not in self._not_found:
            if (body := self.collect(wait=True).get(request)) is not None:
                return body
        raise self._not_found[request]

    def collect(self, *, wait: bool = False) -> dict[Request, bytes]:
        """Keep the answers that have come."""
        outcomes = [self._outcomes.get()] if wait else []
        while not self._outcomes.empty():
            outcomes.append(self._outcomes.get())
        bodies = self._record(outcomes)
        for request, outcome in outcomes:
            if isinstance(outcome, NotFoundError):
                self._not_found[request] = outcome
            elif isinstance(outcome, Exception):
                raise outcome
        return bodies

    def close(self) -> None:
        """Stop, and keep what has been asked for already, so that it is not asked for twice."""
        self._transport.close()
        for interface in self._threads:
            self._queues[interface].put(None)
        deadline = time.monotonic() + _GRACE_SECONDS
        outcomes: list[Outcome] = []
        with suppress(Empty):
            while len(outcomes) < len(self._pending):
                outcomes.append(self._outcomes.get(timeout=max(0, deadline - time.monotonic())))
        self._record(outcomes)

    def _record(self, outcomes: list[Outcome]) -> dict[Request, bytes]:
        self._pending.difference_update(request for request, _ in outcomes)
        bodies = {request: body for request, body in outcomes if isinstance(body, bytes)}
        self._keep(list(bodies.items()))
        return bodies

    def _serve(self, queue: SimpleQueue[Request | None]) -> None:
        while request := queue.get():
            try:
                self._outcomes.put((request, self._transport.fetch(request)))
            except Exception as error:  # Raised again in the thread that collects.
                self._outcomes.put((request, error))
