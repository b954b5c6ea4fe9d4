"""One live article and its candidates, as a snapshot that lasts for one command."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from wikiweft.crawler.candidates import candidates, redirects_on_page
from wikiweft.crawler.client import connect
from wikiweft.crawler.live import LiveWiki
from wikiweft.store.entries import assemble
from wikiweft.store.snapshot import Snapshot
from wikiweft.textnet.keywords import extract
from wikiweft.textnet.settings import TextSettings
from wikiweft.workflows.session import Session

_SEARCHED_CONCEPTS = 4


@contextmanager
def surroundings(
    session: Session,
    wiki: str,
    typed: str,
    others: Sequence[str],
    *,
    incoming: bool,
    offline: bool,
    refresh: bool,
    contact: str | None,
) -> Iterator[tuple[Session, Snapshot, str]]:
    """A temporary workspace, the snapshot in it, and the article's title. ``others`` are in it too.

    Pages that would be edited are always fetched anew, so that a link added since is not offered.
    """
    fetched = session.store.fetched
    with connect(
        fetched, wiki, offline=offline, refresh=refresh or not offline, contact=contact
    ) as client:
        live = LiveWiki(client, session.workers)
        title = live.locate(typed)
        [article] = live.articles([title])
        redirects = redirects_on_page(client, title)
        settings = TextSettings(client.language)
        settings.check_installed()
        concepts = [word for word, _ in extract(article.text, settings, top=_SEARCHED_CONCEPTS)]

    refresh = refresh or (incoming and not offline)
    with connect(fetched, wiki, offline=offline, refresh=refresh, contact=contact) as client:
        live = LiveWiki(client, session.workers)
        title, named = live.locate(title), {other: live.locate(other) for other in others}
        found = candidates(live, article, concepts, incoming=incoming)
        titles = list(dict.fromkeys([title, *named.values(), *found]))
        info, entries, aliases, _ = live.gather(titles)

    content = assemble(replace(info, scope="crawl"), entries, {**aliases, **redirects})
    documents = [(each, live.document(each)) for each in titles]
    with TemporaryDirectory() as folder, Session(Path(folder) / "around.db") as temporary:
        temporary.workers = session.workers
        yield temporary, temporary.store.add(client.address.host, content, documents), title
