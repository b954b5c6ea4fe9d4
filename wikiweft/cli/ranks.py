"""Commands for ranks and topics over time."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from wikiweft.cli.command import command

Snapshots = Annotated[
    list[str], Argument(metavar="SNAPSHOT...", help="Names, or patterns such as 'wiki/*/2018*'.")
]
Alpha = Annotated[float, Option(metavar="A", help="The chance of following a link.")]
TopicFile = Annotated[
    Path | None,
    Option(metavar="FILE", help="Read topics from a list, which may have a column an edition."),
]
Patterns = Annotated[
    list[str] | None,
    Option(metavar="PATTERN", help="Such as 'wiki/fr/*'; may be repeated. All by default."),
]


@command(figures=True, workers=True)
def rank(
    snapshots: Snapshots,
    articles: Annotated[
        Path | None, Option(metavar="FILE", help="Only these titles, URLs or Wikidata ids.")
    ] = None,
    limit: Annotated[int | None, Option(metavar="N", help="Only the best N articles.")] = None,
    by: Annotated[
        Literal["pagerank", "cheirank", "2drank"], Option(help="What orders the rows, and Theta.")
    ] = "pagerank",
    personalize: Annotated[
        list[str] | None,
        Option(metavar="TITLE", help="Rank as seen from this article; may be repeated."),
    ] = None,
    alpha: Alpha = 0.85,
) -> None:
    """Rank articles by PageRank, CheiRank and 2DRank.

    Several snapshots are ranked together by their Theta score.

    Figures: theta, plane. Tables: theta.

    Example: wikiweft rank wikispeedia --limit 20 --plot plane.svg
    """


@command(figures=True, workers=True)
def track(
    topics: Annotated[
        list[str] | None, Argument(metavar="TITLE...", help="Titles, URLs or Wikidata ids.")
    ] = None,
    articles: TopicFile = None,
    snapshots: Patterns = None,
    changes: Annotated[
        bool, Option("--changes", help="List the links gained and lost, most important first.")
    ] = False,
    alpha: Alpha = 0.85,
) -> None:
    """Follow topics through the years and editions.

    Figures: overview, percentile, rank, degree, clustering.

    Example: wikiweft track Immigration Terrorism --snapshots 'wiki/*' --plot topics.pdf
    """


@command(figures=True, workers=True)
def distance(
    topic: Annotated[
        str | None, Argument(metavar="TITLE", help="The topic to measure from.")
    ] = None,
    others: Annotated[
        list[str] | None, Argument(metavar="[OTHER]...", help="The topics to measure to.")
    ] = None,
    articles: TopicFile = None,
    snapshots: Patterns = None,
    nearest: Annotated[
        int | None, Option(metavar="N", help="Instead of OTHER, list the N nearest articles.")
    ] = None,
    export: Annotated[
        Path | None,
        Option(metavar="FILE", help="Save one snapshot's vectors for word2vec; .bin is binary."),
    ] = None,
    seeds: Annotated[int, Option(metavar="N", help="Embeddings of each snapshot.")] = 6,
    seed: Annotated[int, Option(metavar="N", help="The first of the seeds.")] = 0,
    dimensions: Annotated[int, Option(metavar="N", help="Numbers in a vector.")] = 128,
    walks: Annotated[int, Option(metavar="N", help="Walks from each article.")] = 10,
    length: Annotated[int, Option(metavar="N", help="Steps in a walk.")] = 80,
    window: Annotated[int, Option(metavar="N", help="Steps that count as context.")] = 10,
    p: Annotated[float, Option("--p", metavar="P", help="Under 1, walks turn back more.")] = 1,
    q: Annotated[float, Option("--q", metavar="Q", help="Under 1, walks move away more.")] = 1,
    directed: Annotated[bool, Option("--directed", help="Walk links forwards only.")] = False,
) -> None:
    """Measure how far apart topics lie, by node2vec.

    Under 0 is nearer than a random pair. Intervals are over seeds, and the controls are pairs of
    articles with the same degrees.

    Figures: standardized, distance; with --nearest, nearest.

    Example: wikiweft distance Immigration Terrorism --snapshots 'wiki/fr/*' --plot distance.pdf
    """
