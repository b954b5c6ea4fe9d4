"""Commands that list, inspect and remove snapshots."""

from typing import Annotated

from typer import Argument, Option

from wikiweft.cli.command import command

SnapshotName = Annotated[str, Argument(metavar="SNAPSHOT", help="As `snapshots` lists it.")]
ArticleTitle = Annotated[str | None, Option(metavar="TITLE", help="Only this article.")]


@command()
def snapshots(
    pattern: Annotated[str | None, Argument(help="Only names like this, such as '*/fr/*'.")] = None,
) -> None:
    """List the snapshots in the workspace."""


@command()
def links(snapshot: SnapshotName, article: ArticleTitle = None) -> None:
    """List a snapshot's links, in reading order where it is known.

    Example: wikiweft links wikispeedia --article Mars
    """


@command(says="Removed snapshot {snapshot!r}.")
def remove(snapshot: SnapshotName) -> None:
    """Delete a snapshot and the results cached for it."""
