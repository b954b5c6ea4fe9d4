"""The way to one wiki: the workspace answers what it can, and the network the rest."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import urlencode, urlsplit

from wikiweft.crawler.address import Address
from wikiweft.crawler.contact import given_contact, required_contact, user_agent
from wikiweft.crawler.fetcher import Fetcher
from wikiweft.crawler.limits import limiter_for
from wikiweft.crawler.transport import NotFoundError, Request, Transport
from wikiweft.errors import UsageError, WikiweftError, first_few
from wikiweft.store.fetched import Answer, FetchedAnswers

_COMMON = {"action": "query", "format": "json", "formatversion": 2, "maxlag": 5}
_SITEINFO = {
    "meta": "siteinfo",
    "siprop": "general|namespaces|namespacealiases|interwikimap|statistics",
}
_API_LINK = re.compile(rb'<link rel="EditURI"[^<>]{0,200}href="([^"?]{1,500}api\.php)\?')
_NAMES_IN_A_MESSAGE = 5
_RESUMABLE_REFRESH = timedelta(days=1)


class OfflineError(WikiweftError):
    """Something is needed that the workspace does not hold."""


class Connection:
    """Opens no socket, and needs no contact, until something is missing from the workspace."""

    def __init__(
        self,
        answers: FetchedAnswers,
        address: Address,
        *,
        offline: bool = False,
        refresh: bool = False,
        contact: str | None = None,
    ) -> None:
        if offline and refresh:
            raise UsageError("--refresh needs the network, and --offline forbids it; choose one.")
        self.address = address
        self.offline = offline
        self.limiter = limiter_for(address)
        self.opened = _now()
        self._answers = answers
        self._contact = given_contact(contact)
        self._fetcher: Fetcher | None = None
        self._refresh = refresh
        self._not_before = self.opened if refresh else ""
        self._key = address.origin + address.path
        self._api_path = address.path

    def open(self) -> dict[str, Any]:
        """Find the wiki's API, and return what the wiki says of itself."""
        if found := self._answers.get(self._key, "api"):
            self._use(found.body.decode())
        begun = self._answers.get(self._key, "refresh") if self._refresh else None
        if begun and begun.body and begun.time > _now(-_RESUMABLE_REFRESH):
            self._not_before = begun.time
        if known := self.cached("siteinfo"):
            return json.loads(known.body)
        self.require_network(["the site's description"])
        given = self._key
        path, siteinfo = self._discover()
        self._use(path)
        self._answers.save(given, [("api", Answer(_now(), path.encode()))])
        self.save([("siteinfo", json.dumps(siteinfo).encode())])
        if self._refresh:  # An interrupted refresh goes on from here.
            self._answers.save(self._key, [("refresh", Answer(self._not_before, b"begun"))])
        return siteinfo

    def close(self, *, finished: bool) -> None:
        if self._fetcher:
            self._fetcher.close()
        if finished and self._refresh:
            self.save([("refresh", b"")])

    def has(self, key: str) -> bool:
        time = self._answers.time(self._key, key)
        return time is not None and time >= self._not_before

    def cached(self, key: str) -> Answer | None:
        found = self._answers.get(self._key, key)
        return found if found and found.time >= self._not_before else None

    def save(self, answers: Iterable[tuple[str, bytes]]) -> None:
        if stamped := [(key, Answer(_now(), body)) for key, body in answers]:
            self._answers.save(self._key, stamped)

    def require_network(self, names: Sequence[str]) -> None:
        """Offline, fail with the ``names`` of what would have to be fetched."""
        if self.offline and names:
            raise OfflineError(
                f"Not cached from {self.address}: {first_few(names, _NAMES_IN_A_MESSAGE)}; "
                "run once without --offline."
            )

    def ask(self, parameters: dict[str, Any]) -> bytes:
        """One API request, which is not cached."""
        return self._network().fetch(Request("api", self._api_path, _query(parameters)))

    def start_page(self, path: str) -> None:
        if not self.offline and not self.has(path):
            self._network().start(Request("pages", path))

    def page(self, path: str) -> Answer:
        if self._fetcher:
            self._fetcher.collect()
        while not (found := self.cached(path)):
            self._network().fetch(Request("pages", path))
        return found

    def _use(self, api_path: str) -> None:
        self._api_path, self._key = api_path, self.address.origin + api_path

    def _discover(self) -> tuple[str, dict[str, Any]]:
        given = self._api_path
        guesses: list[Callable[[], str | None]] = [lambda: given]
        if not given.endswith("/api.php"):
            guesses = [lambda: given + "/api.php", lambda: given + "/w/api.php", self._linked_api]
        for guess in guesses:
            with suppress(NotFoundError):
                if path := guess():
                    request = Request("api", path, _query(_SITEINFO), probe=True)
                    siteinfo = json.loads(self._network().fetch(request)).get("query")
                    if _is_siteinfo(siteinfo):
                        return path, siteinfo
        raise WikiweftError(
            f"There is no MediaWiki (1.32 or newer) at {self.address}; check --wiki, "
            "or give the address of the wiki's api.php."
        )

    def _linked_api(self) -> str | None:
        """Every page of a wiki links to its API."""
        page = self._network().fetch(Request("pages", self._api_path or "/", probe=True))
        link = _API_LINK.search(page)
        path = urlsplit(link[1].decode(errors="replace")).path if link else ""
        return path if path.startswith("/") else None

    def _network(self) -> Fetcher:
        self.require_network(["an answer"])
        if self._fetcher is None:
            contact = self._contact or (required_contact() if self.address.is_wikimedia else None)
            transport = Transport(self.address, self.limiter, user_agent(contact))
            self._fetcher = Fetcher(transport, self.limiter, self._keep_pages)
        return self._fetcher

    def _keep_pages(self, answers: list[tuple[Request, bytes]]) -> None:
        self.save(
            (request.path, body)
            for request, body in answers
            if request.interface == "pages" and not request.probe
        )


def _is_siteinfo(siteinfo: Any) -> bool:
    try:
        path = siteinfo["general"]["articlepath"]
        # A path that did not begin with a slash could lead to another server.
        return path.startswith("/") and "$1" in path and "name" in siteinfo["namespaces"]["0"]
    except (KeyError, TypeError, AttributeError):
        return False


def _query(parameters: dict[str, Any]) -> str:
    return urlencode({**_COMMON, **parameters})


def _now(shift: timedelta = timedelta()) -> str:
    return (datetime.now(UTC) + shift).isoformat(timespec="microseconds")
