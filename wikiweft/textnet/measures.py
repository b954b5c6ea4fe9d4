"""The names of the seven centralities. Importing this module costs nothing."""

from collections.abc import Iterable

from wikiweft.errors import check_choice

MEASURES = (
    "degree",
    "betweenness",
    "closeness",
    "eigenvector",
    "current-flow-betweenness",
    "current-flow-closeness",
    "communicability",
)
CURRENT_FLOW_MEASURES = ("current-flow-betweenness", "current-flow-closeness")


def checked_measures(measures: str | Iterable[str]) -> tuple[str, ...]:
    """One name or several, as a tuple without repeats."""
    names = (measures,) if isinstance(measures, str) else tuple(dict.fromkeys(measures))
    for name in names:
        check_choice("measure", name, MEASURES)
    return names
