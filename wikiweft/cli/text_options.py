"""The options of commands that read text."""

from pathlib import Path
from typing import Annotated

from typer import Option

from wikiweft.cli.command import numbers, words
from wikiweft.concept.measures import ALL_MEASURES

_MEASURE_NAMES = f"{', '.join(ALL_MEASURES[:-1])} or {ALL_MEASURES[-1]}"

Language = Annotated[
    str | None, Option(metavar="CODE", help="The text's language; by default the snapshot's.")
]
Lemmatizer = Annotated[
    str, Option(metavar="NAME", help="simplemma, wordnet, spacy, spacy:MODEL or none.")
]
StopWords = Annotated[Path | None, Option(metavar="FILE", help="Further words to leave out.")]
Measure = Annotated[str, Option(metavar="M", help=f"One of {_MEASURE_NAMES}.")]
Measures = Annotated[
    str, Option(metavar="M,...", callback=words, help=f"Some of {_MEASURE_NAMES}.")
]
Top = Annotated[int, Option(metavar="N", help="Key concepts an article.")]
Tops = Annotated[
    str, Option(metavar="N,...", callback=numbers, help="Key concepts an article; several sweep.")
]
Thresholds = Annotated[
    str, Option(metavar="N,...", callback=numbers, help="Shared key concepts that make an edge.")
]
Methods = Annotated[
    str,
    Option(metavar="NAME,...", callback=words, help="keywords (the paper's), mentions, or both."),
]
