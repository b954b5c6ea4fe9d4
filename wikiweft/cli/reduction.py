"""Commands for the reduced Google matrix."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from wikiweft.cli.command import command
from wikiweft.cli.ranks import Alpha, Snapshots

Pair = tuple[str, str] | None
Articles = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Titles, URLs or Wikidata ids; optional columns are label, group and country.",
    ),
]
Around = Annotated[
    str | None, Option(metavar="TITLE", help="Instead, this article and those closest to it.")
]
Size = Annotated[int, Option(metavar="N", help="How many articles --around takes.")]


@command(figures=True, workers=True)
def reduce(
    snapshots: Snapshots,
    articles: Articles = None,
    around: Around = None,
    size: Size = 20,
    explain: Annotated[
        Pair, Option(metavar="SOURCE TARGET", help="Name the articles that carry this hidden link.")
    ] = None,
    alpha: Alpha = 0.85,
) -> None:
    """Find the direct and hidden links among some articles.

    Each row is one entry of the reduced Google matrix, with its three parts. Figures: parts,
    friends, map, snapshots, changes. Tables: weights, articles, friends, followers, changes.

    Example: wikiweft reduce wikispeedia --articles europe.csv --report europe.html
    """


@command(figures=True, workers=True)
def friends(
    snapshots: Snapshots,
    articles: Articles = None,
    around: Around = None,
    size: Size = 20,
    matrix: Annotated[
        Literal["hidden", "combined", "full"], Option(help="G_qrnd, G_rr + G_qrnd, or G_R.")
    ] = "hidden",
    top: Annotated[int, Option(metavar="N", help="Friends for each article.")] = 4,
    followers: Annotated[
        bool, Option("--followers", help="The strongest links in, not out.")
    ] = False,
    start: Annotated[
        list[str] | None,
        Option(metavar="TITLE", help="Grow the network from this article; may be repeated."),
    ] = None,
    between: Annotated[
        Pair, Option(metavar="GROUP OTHER", help="Only one group's friends in the other.")
    ] = None,
    alpha: Alpha = 0.85,
) -> None:
    """List each article's strongest links in the reduced Google matrix.

    Over several snapshots, count how many have each friendship. --output also writes .graphml and
    .gexf.

    Example: wikiweft friends wikispeedia --articles europe.csv --start France --plot friends.svg
    """


@command(figures=True, workers=True)
def sensitivity(
    snapshots: Snapshots,
    articles: Articles = None,
    around: Around = None,
    size: Size = 20,
    link: Annotated[
        Pair, Option(metavar="SOURCE TARGET", help="Every article's sensitivity to this link.")
    ] = None,
    two_way: Annotated[
        bool, Option("--two-way", help="Strengthen --link in both directions.")
    ] = False,
    between: Annotated[
        Pair, Option(metavar="GROUP OTHER", help="The diagonal table of these two groups.")
    ] = None,
    delta: Annotated[
        float, Option(metavar="D", help="A finite change, such as 0.03; 0 is the exact limit.")
    ] = 0.0,
    alpha: Alpha = 0.85,
) -> None:
    """Measure how PageRank answers a stronger link between two articles.

    By default, the imbalance of every pair. Several snapshots are averaged. Figures: imbalance,
    bars or diagonal, and map. Table: snapshots.

    Example: wikiweft sensitivity wikispeedia --articles europe.csv --link Italy France
    """
