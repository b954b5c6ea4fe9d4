"""Commands that import and export snapshots."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wikiweft.cli.command import command, words


@command("import", workers=True)
def import_files(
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
        str | None,
        Option(
            metavar="DATE,...", callback=words, help="A history dump's snapshots on these days."
        ),
    ] = None,
    yearly: Annotated[
        bool, Option("--yearly", help="A history dump's snapshots on each 1 March.")
    ] = False,
    replace: Annotated[
        bool, Option("--replace", help="Overwrite a snapshot of the same name.")
    ] = False,
) -> None:
    """Import dumps, graph files, saved pages or text files.

    Takes XML, history and SQL dumps, WikiLinkGraphs, edge lists (CSV, TSV, SNAP, Parquet, Frahm),
    GraphML and GEXF, compressed or not. Several editions or dates become NAME/edition/date.

    Example: wikiweft import plaintext_articles links.tsv --name wikispeedia
    """


@command(says="Wrote {file}.")
def export(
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


@command(figures=True)
def coverage(
    titles: Annotated[
        list[str] | None, Argument(metavar="[TITLE]...", help="Titles, URLs or Wikidata ids.")
    ] = None,
    articles: Annotated[
        Path | None, Option(metavar="FILE", help="A list of them, or of titles per edition.")
    ] = None,
    snapshots: Annotated[
        list[str] | None, Option(metavar="PATTERN", help="Only these; all by default.")
    ] = None,
) -> None:
    """Show where each topic is present, a redirect or absent.

    A topic is followed through renames, redirects, Wikidata ids and language links.

    Example: wikiweft coverage "Machine learning" --snapshots demo
    """
