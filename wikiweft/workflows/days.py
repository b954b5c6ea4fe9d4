"""Days as people type them in options."""

from datetime import date

from wikiweft.errors import UsageError


def iso_day(argument: str, typed: str) -> str:
    """The year comes first, because 01/03/2005 could be either of two days.

    >>> iso_day("date", "2005/3/1"), iso_day("date", "20050301")
    ('2005-03-01', '2005-03-01')
    """
    parts = str(typed).strip().replace("/", "-").replace(".", "-").split("-")
    try:
        return date.fromisoformat("-".join(part.zfill(2) for part in parts)).isoformat()
    except ValueError as error:
        raise UsageError(f"{argument} cannot be {typed!r}; give a day as 2005-03-01.") from error
