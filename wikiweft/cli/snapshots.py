"""Commands that list, inspect and remove snapshots."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from wikiweft.cli.command import command
from wikiweft.progress import notify
from wikiweft.report.result import Result

if TYPE_CHECKING:
    from wikiweft.workflows.session import Session

SnapshotName = Annotated[str, Argument(metavar="SNAPSHOT", help="As `snapshots` lists it.")]
ArticleTitle = Annotated[str | None, Option(metavar="TITLE", help="Only this article.")]


@command()
def snapshots(
    session: "Session",
    pattern: Annotated[str | None, Argument(help="Only names like this, such as '*/fr/*'.")] = None,
) -> Result:
    """List the snapshots in the workspace."""
    from wikiweft.workflows.snapshots import snapshots

    return snapshots(session, pattern)


@command()
def links(session: "Session", snapshot: SnapshotName, article: ArticleTitle = None) -> Result:
    """List a snapshot's links, in reading order where it is known.

    Example: wikiweft links wikispeedia --article Mars
    """
    from wikiweft.workflows.snapshots import links

    return links(session, snapshot, article=article)


@command(rows=False)
def remove(session: "Session", snapshot: SnapshotName) -> None:
    """Delete a snapshot and the results cached for it."""
    from wikiweft.workflows.snapshots import remove

    remove(session, snapshot)
    notify(f"Removed snapshot {snapshot!r}.")
