"""The ways to choose an article's key concepts."""

from collections.abc import Sequence

from wikiweft.errors import UsageError, check_choice
from wikiweft.textnet.measures import MEASURES

BASELINES = ("frequency", "tfidf")
ALL_MEASURES = (*MEASURES, *BASELINES)
METHODS = ("keywords", "mentions")


def chosen_measures(measures: str | Sequence[str]) -> list[str]:
    """Check names as people type them.

    >>> chosen_measures(["Current_flow_closeness", "TF-IDF"])
    ['current-flow-closeness', 'tfidf']
    """
    chosen: list[str] = []
    for typed in [measures] if isinstance(measures, str) else measures:
        name = typed.strip().lower().replace("_", "-").replace("tf-idf", "tfidf")
        check_choice("measure", name, (*ALL_MEASURES, "all"))
        chosen += ALL_MEASURES if name == "all" else [name]
    if not chosen:
        raise UsageError(f"Name at least one measure of {', '.join(ALL_MEASURES)}.")
    return list(dict.fromkeys(chosen))


def one_measure(measure: str) -> str:
    chosen = chosen_measures(measure)
    if len(chosen) > 1:
        raise UsageError(f"Choose one measure of {', '.join(ALL_MEASURES)}.")
    return chosen[0]
