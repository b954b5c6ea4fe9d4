"""A snapshot's link graph for other libraries."""

from typing import TYPE_CHECKING

from scipy import sparse

from wikiweft.workflows.session import Session
from wikiweft.workflows.snapshots import links

if TYPE_CHECKING:
    import networkx


def titles(session: Session, snapshot: str) -> list[str]:
    """The articles, in the order of the rows of ``to_scipy``."""
    return list(session.store.snapshot(snapshot).titles)


def to_scipy(session: Session, snapshot: str) -> sparse.csr_array:
    """The adjacency matrix, with 1.0 where a row's article links to a column's."""
    return session.store.snapshot(snapshot).graph().astype(float)


def to_networkx(session: Session, snapshot: str) -> "networkx.Graph":
    """A directed graph of titles. For a whole edition use ``to_scipy``, which is far smaller."""
    return links(session, snapshot).to_networkx()
