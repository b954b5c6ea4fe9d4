"""How fast a wiki may be asked, and the limiter that every request passes."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Literal, NamedTuple

from wikiweft.crawler.address import Address

Interface = Literal["pages", "api"]


class Allowance(NamedTuple):
    per_second: float
    at_once: int


class Policy(NamedTuple):
    """Times are in seconds. Rates leave a margin, as requests bunch up on their way."""

    pages: Allowance = Allowance(18, 8)
    api: Allowance = Allowance(4.5, 1)
    slow_answer: float = float("inf")  # An API answer slower than this earns a `pause`.
    pause: float = 5  # Also the wait when a server is busy and does not say for how long.
    first_retry: float = 0.25  # After a broken answer. It doubles, up to `pause`.
    attempts: int = 12
    attempts_to_connect: int = 4
    patience: float = 300  # The most waiting that one request may cost.
    silence: float = 20
    longest_answer: float = 180


# The robot policy allows under 20 page views a second, under 10 at once, and one API request at
# a time; the API gateway allows 200 a minute. Other wikis get the robot policy's rates too.
WIKIMEDIA = Policy(api=Allowance(195 / 60, 1), slow_answer=1)
ELSEWHERE = Policy()


class StoppedError(Exception):
    """The crawl ended while a request was waiting for its turn."""


class Limiter:
    """Spaces requests evenly, and holds them all back when the server asks for a pause."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.allowances: dict[Interface, Allowance] = {"pages": policy.pages, "api": policy.api}
        self._lock = threading.Lock()
        self._next = dict.fromkeys(self.allowances, 0.0)
        self._places = {
            interface: threading.Semaphore(allowance.at_once)
            for interface, allowance in self.allowances.items()
        }

    @contextmanager
    def turn(self, interface: Interface, stopped: threading.Event) -> Iterator[None]:
        """Wait until one request may be made, and hold its place while the block makes it."""
        with self._places[interface]:
            while wait := self._claim(interface):
                if stopped.wait(wait):
                    break
            if stopped.is_set():
                raise StoppedError
            start = time.monotonic()
            try:
                yield
            finally:
                if interface == "api" and time.monotonic() - start > self.policy.slow_answer:
                    self.hold(self.policy.pause, "api")

    def hold(self, seconds: float, only: Interface | None = None) -> None:
        with self._lock:
            for interface in [only] if only else list(self._next):
                self._next[interface] = max(self._next[interface], time.monotonic() + seconds)

    def _claim(self, interface: Interface) -> float:
        """Take the next turn and return 0, or return how long it is until then."""
        with self._lock:
            now = time.monotonic()
            if now < self._next[interface]:
                return self._next[interface] - now
            self._next[interface] = now + 1 / self.allowances[interface].per_second
            return 0


def limiter_for(address: Address) -> Limiter:
    """One limiter a server, and one for all of Wikimedia, whose limits count its sites together."""
    return _shared("", WIKIMEDIA) if address.is_wikimedia else _shared(address.host, ELSEWHERE)


@cache
def _shared(server: str, policy: Policy) -> Limiter:
    return Limiter(policy)
