"""The snapshots on which link prediction is tuned, scored and timed."""

import subprocess
from dataclasses import replace
from itertools import cycle

import numpy as np
from scipy.sparse.csgraph import breadth_first_order

from benchmarks.harness import WIKIWEFT, data_folder, scratch_folder, unpacked
from wikiweft.store.content import Links, SnapshotContent
from wikiweft.store.snapshot import Snapshot
from wikiweft.store.title_list import TitleList
from wikiweft.workflows.session import Session

TUNING, HELD_OUT = "tuning-half", "other-half"
REAL = ("wikispeedia", TUNING, HELD_OUT, "pages-2024", "latgalian")


def real_workspace() -> Session:
    """A workspace of the `REAL` snapshots, made on the first call."""
    session = Session(scratch_folder() / "link-prediction.db")
    data = data_folder()
    sources = {
        "wikispeedia": [
            unpacked("wikispeedia/plaintext_articles.tar.xz"),
            data / "wikispeedia/links.tsv",
        ],
        "pages-2024": [unpacked("html/enwiki-2024-python-crawl.tar.xz")],
        "latgalian": [data / "dumps/xml/ltgwiki-2017-pages-articles.xml.bz2"],
    }
    for name, paths in sources.items():
        if name not in session.store.names():
            command = [WIKIWEFT, "import", *paths, "--name", name, "--db", session.store.path]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    if HELD_OUT not in session.store.names():
        add_halves(session, session.store.snapshot("wikispeedia"))
    return session


def add_halves(session: Session, whole: Snapshot) -> None:
    shuffled = np.random.default_rng(0).permutation(np.argsort(whole.titles[:]))
    for name, half in zip((TUNING, HELD_OUT), np.array_split(shuffled, 2), strict=True):
        add_part(session, whole, name, half)


def neighbourhoods(session: Session, whole: Snapshot) -> list[Snapshot]:
    """Parts the size of a crawl: the articles nearest to each of some random seeds."""
    graph, random = whole.graph(), np.random.default_rng(0)
    seeds = random.choice(np.flatnonzero(np.diff(graph.indptr) >= 10), 24, replace=False)
    parts = []
    for seed, size in zip(seeds, cycle((40, 80, 160))):
        nearest = breadth_first_order(graph, seed, return_predecessors=False)[:size]
        parts.append(add_part(session, whole, f"{whole.name}-near-{seed}", nearest))
    return parts


def add_part(session: Session, whole: Snapshot, name: str, articles: np.ndarray) -> Snapshot:
    """A part has its own articles' titles and text, and only the links among them."""
    articles = np.sort(articles)
    titles = whole.titles.take(articles)[:]
    links = whole.graph()[articles][:, articles]
    content = SnapshotContent(
        replace(whole.info, counts={}), TitleList.of(titles), Links(links.indptr, links.indices)
    )
    texts = [(title, text) for title, text in whole.documents(titles) if text]
    return session.store.add(name, content, texts, replace=True)
