"""The suggest command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wikiweft.cli.command import command
from wikiweft.cli.crawl import Contact, Offline, Refresh
from wikiweft.cli.snapshots import ArticleTitle
from wikiweft.cli.text_options import Language, Lemmatizer, StopWords


@command(figures=True, workers=True)
def suggest(
    snapshot: Annotated[
        str | None, Argument(metavar="[SNAPSHOT]", help="As `snapshots` lists it; or use --wiki.")
    ] = None,
    article: ArticleTitle = None,
    incoming: Annotated[
        bool, Option("--incoming", help="Links to the article, or without one, to all orphans.")
    ] = False,
    see_also: Annotated[
        bool, Option("--see-also", help="List the related articles that have no anchor instead.")
    ] = False,
    limit: Annotated[int, Option(metavar="N", help="The most suggestions to give.")] = 100,
    min_score: Annotated[
        float | None, Option(metavar="X", help="By default 0.3, or 0.02 with --incoming.")
    ] = None,
    unfiltered: Annotated[
        bool,
        Option("--unfiltered", help="Keep dates, disambiguation pages and rarely linked terms."),
    ] = False,
    reject: Annotated[
        list[str] | None,
        Option(metavar="TITLE", help="Never again suggest this link of --article. Repeatable."),
    ] = None,
    restore: Annotated[list[str] | None, Option(metavar="TITLE", help="Undo a --reject.")] = None,
    wikitable: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the rows as a wikitext table.")
    ] = None,
    validate: Annotated[
        bool, Option("--validate", help="Hide a tenth of the links, and score their recovery.")
    ] = False,
    seed: Annotated[int, Option(metavar="N", help="Decides which links --validate hides.")] = 0,
    language: Language = None,
    lemmatizer: Lemmatizer = "simplemma",
    stop_words: StopWords = None,
    wiki: Annotated[
        str | None,
        Option(metavar="CODE|URL", help="Fetch --article and its candidates from this wiki."),
    ] = None,
    offline: Offline = False,
    refresh: Refresh = False,
    contact: Contact = None,
) -> None:
    """Suggest missing links, each with its anchor, wikitext and reasons. Never edits a wiki.

    Example: wikiweft suggest --wiki en --article Mars --contact you@example.org
    """
