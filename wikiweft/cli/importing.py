"""Commands that import and export snapshots."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from wikiweft.cli.command import comma_list, command
from wikiweft.progress import notify
from wikiweft.report.result import Result

if TYPE_CHECKING:
    from wikiweft.workflows.session import Session


@command("import", workers=True)
def import_files(
    session: "Session",
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Files, shards or folders.")],
    name: Annotated[str, Option("--name", metavar="NAME", help="What to call the snapshot.")],
    edition: Annotated[
        str | None, Option(metavar="CODE", help="Such as en; by default from the file.")
    ] = None,
    date: Annotated[
        str | None, Option("--date", metavar="DATE", help="YYYY-MM-DD; by default from the file.")
    ] = None,
    keep_redirects: Annotated[
        bool, Option("--keep-redirects", help="Keep redirects as nodes, as published.")
    ] = False,
    links_only: Annotated[bool, Option("--links-only", help="Leave out the text.")] = False,
    at: Annotated[
        str, Option(metavar="DATE,...", help="A history dump's snapshots on these days.")
    ] = "",
    yearly: Annotated[
        bool, Option("--yearly", help="A history dump's snapshots on each 1 March.")
    ] = False,
    replace: Annotated[
        bool, Option("--replace", help="Overwrite a snapshot of the same name.")
    ] = False,
) -> Result:
    """Import dumps, graph files, saved pages or text files.

    Takes XML, history and SQL dumps, WikiLinkGraphs, edge lists (CSV, TSV, SNAP, Parquet, Frahm),
    GraphML and GEXF, compressed or not. Several editions or dates become NAME/edition/date.

    Example: wikiweft import plaintext_articles links.tsv --name wikispeedia
    """
    from wikiweft.workflows.importing import import_files

    return import_files(
        session,
        paths,
        name=name,
        edition=edition,
        date=date,
        keep_redirects=keep_redirects,
        links_only=links_only,
        at=comma_list("--at", at, str),
        yearly=yearly,
        replace=replace,
    )


@command(rows=False)
def export(
    session: "Session",
    snapshot: Annotated[str, Argument(metavar="SNAPSHOT", help="As `snapshots` lists it.")],
    file: Annotated[
        Path, Argument(metavar="FILE", help="Ending in .parquet, .graphml, .gexf, .csv or .tsv.")
    ],
    links_only: Annotated[bool, Option("--links-only", help="Leave out the text.")] = False,
) -> None:
    """Write a snapshot to a file.

    Parquet, GraphML and GEXF hold all of it, and import again without loss. CSV and TSV hold its
    articles and links.

    Example: wikiweft export wikispeedia wikispeedia.gexf --links-only
    """
    from wikiweft.workflows.exporting import export

    export(session, snapshot, file, links_only=links_only)
    notify(f"Wrote {file}.")


@command(figures=True)
def coverage(
    session: "Session",
    titles: Annotated[
        list[str] | None, Argument(metavar="[TITLE]...", help="Titles, URLs or Wikidata ids.")
    ] = None,
    articles: Annotated[
        Path | None, Option(metavar="FILE", help="A list of them, or of titles per edition.")
    ] = None,
    snapshots: Annotated[
        list[str] | None, Option(metavar="PATTERN", help="Only these; all by default.")
    ] = None,
) -> Result:
    """Show where each topic is present, a redirect or absent.

    A topic is followed through renames, redirects, Wikidata ids and language links.

    Example: wikiweft coverage "Machine learning" --snapshots demo
    """
    from wikiweft.workflows.coverage import coverage

    return coverage(session, titles or (), articles=articles, snapshots=snapshots)
