"""Commands for key concepts, concept networks and their scores."""

from typing import Annotated, Literal

from typer import Argument, Option

from wikiweft.cli.command import command
from wikiweft.cli.snapshots import ArticleTitle, SnapshotName
from wikiweft.cli.text_options import (
    Language,
    Lemmatizer,
    Measure,
    Measures,
    Methods,
    StopWords,
    Thresholds,
    Top,
    Tops,
)


@command(workers=True)
def keywords(
    files: Annotated[list[str] | None, Argument(help="UTF-8 text; - is standard input.")] = None,
    snapshot: Annotated[str | None, Option(metavar="NAME", help="Read this snapshot.")] = None,
    article: ArticleTitle = None,
    measure: Measure = "degree",
    top: Top = 20,
    phrases: Annotated[bool, Option("--phrases", help="Key phrases, not single words.")] = False,
    language: Language = None,
    lemmatizer: Lemmatizer = "simplemma",
    stop_words: StopWords = None,
) -> None:
    """Rank the words of texts by their centrality.

    Example: wikiweft keywords paper.txt --measure betweenness --top 10
    """


@command(figures=True, workers=True)
def concepts(
    snapshot: SnapshotName,
    measure: Measure = "degree",
    threshold: Annotated[int, Option(metavar="N", help="Shared concepts that make an edge.")] = 3,
    top: Top = 20,
    method: Annotated[
        Literal["keywords", "mentions"], Option(help="The paper's method, or mentions of titles.")
    ] = "keywords",
    language: Language = None,
    lemmatizer: Lemmatizer = "simplemma",
    stop_words: StopWords = None,
) -> None:
    """Join the articles that share key concepts.

    Example: wikiweft concepts wikispeedia --threshold 5 --output concepts.gexf
    """


@command(figures=True, workers=True)
def evaluate(
    snapshot: SnapshotName,
    measure: Measures = "all",
    threshold: Thresholds = "1,3,5",
    top: Tops = "20",
    method: Methods = "keywords",
    language: Language = None,
    lemmatizer: Lemmatizer = "simplemma",
    stop_words: StopWords = None,
) -> None:
    """Score concept networks against the hyperlinks.

    Figures: scores, networks, sweep. Tables: comparisons, sweep, articles.

    Example: wikiweft evaluate wikispeedia --top 10,20,30 --report report.html
    """
