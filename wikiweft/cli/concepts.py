"""Commands for key concepts, concept networks and their scores."""

from typing import TYPE_CHECKING, Annotated, Literal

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
    network_choices,
)
from wikiweft.report.result import Result

if TYPE_CHECKING:
    from wikiweft.workflows.session import Session


@command(workers=True)
def keywords(
    session: "Session",
    files: Annotated[list[str] | None, Argument(help="UTF-8 text; - is standard input.")] = None,
    snapshot: Annotated[str | None, Option(metavar="NAME", help="Read this snapshot.")] = None,
    article: ArticleTitle = None,
    measure: Measure = "degree",
    top: Top = 20,
    phrases: Annotated[bool, Option("--phrases", help="Key phrases, not single words.")] = False,
    language: Language = None,
    lemmatizer: Lemmatizer = "simplemma",
    stop_words: StopWords = None,
) -> Result:
    """Rank the words of texts by their centrality.

    Example: wikiweft keywords paper.txt --measure betweenness --top 10
    """
    from wikiweft.workflows.keywords import keywords

    return keywords(
        session,
        files or [],
        snapshot=snapshot,
        article=article,
        measure=measure,
        top=top,
        phrases=phrases,
        language=language,
        lemmatizer=lemmatizer,
        stop_words=stop_words,
    )


@command(figures=True, workers=True)
def concepts(
    session: "Session",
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
) -> Result:
    """Join the articles that share key concepts.

    Example: wikiweft concepts wikispeedia --threshold 5 --output concepts.gexf
    """
    from wikiweft.workflows.concepts import concepts

    return concepts(
        session,
        snapshot,
        measure=measure,
        threshold=threshold,
        top=top,
        method=method,
        language=language,
        lemmatizer=lemmatizer,
        stop_words=stop_words,
    )


@command(figures=True, workers=True)
def evaluate(
    session: "Session",
    snapshot: SnapshotName,
    measure: Measures = "all",
    threshold: Thresholds = "1,3,5",
    top: Tops = "20",
    method: Methods = "keywords",
    language: Language = None,
    lemmatizer: Lemmatizer = "simplemma",
    stop_words: StopWords = None,
) -> Result:
    """Score concept networks against the hyperlinks.

    Figures: scores, networks, sweep. Tables: comparisons, sweep, articles.

    Example: wikiweft evaluate wikispeedia --top 10,20,30 --report report.html
    """
    from wikiweft.workflows.evaluate import evaluate

    return evaluate(
        session,
        snapshot,
        **network_choices(measure, threshold, top, method),
        language=language,
        lemmatizer=lemmatizer,
        stop_words=stop_words,
    )
