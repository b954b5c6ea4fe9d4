"""Commands that run whole studies."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wikiweft.cli import crawl as crawling
from wikiweft.cli import text_options as text
from wikiweft.cli.command import command

_FOLDER = Option(metavar="DIR", help="Where the results go.")


@command(figures=True, workers=True)
def demo(folder: Annotated[Path, _FOLDER] = Path("wikiweft-demo")) -> None:
    """Run every analysis on a small built-in wiki, with no network.

    The wiki is model-written sample data. The concept study's scores are printed, and the folder
    gets a report of everything.
    """


@command(figures=True, workers=True)
def study(
    seeds: crawling.Seeds,
    wiki: crawling.Wiki = None,
    source: crawling.Source = None,
    links: crawling.Links = 20,
    depth: crawling.Depth = 2,
    as_of: crawling.AsOf = None,
    name: crawling.Name = None,
    offline: crawling.Offline = False,
    refresh: crawling.Refresh = False,
    replace: crawling.Replace = False,
    contact: crawling.Contact = None,
    measure: text.Measures = "all",
    threshold: text.Thresholds = "1,3,5",
    top: text.Tops = "20",
    method: text.Methods = "keywords",
    language: text.Language = None,
    lemmatizer: text.Lemmatizer = "simplemma",
    stop_words: text.StopWords = None,
) -> None:
    """Crawl from a seed, build its concept networks, and score them.

    This is `crawl` and then `evaluate`: the experiment of Matas et al. (2017).

    Example: wikiweft study "Programming language" --report report.html
    """


@command(workers=True)
def run(
    study: Annotated[Path, Argument(metavar="STUDY.toml", help="The sources and analyses.")],
    folder: Annotated[Path | None, _FOLDER] = None,
    offline: crawling.Offline = False,
    contact: crawling.Contact = None,
) -> None:
    """Run a study file; a rerun does only what changed.

    The report, tables, figures and record go to STUDY-results unless --folder says otherwise.

    Example: wikiweft run examples/key-concepts.toml
    """
