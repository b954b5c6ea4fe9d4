"""Keeping text from becoming a formula when a CSV file is opened in a spreadsheet."""

import re

_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def guard(text: str) -> str:
    """Put an apostrophe before text that would start a formula. ``unguard`` undoes it exactly.

    >>> guard("=SUM(A1)"), guard("'Til Dawn"), unguard(guard("'=x"))
    ("'=SUM(A1)", "'Til Dawn", "'=x")
    """
    return f"'{text}" if _FORMULA.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
