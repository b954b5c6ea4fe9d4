"""Noticing from the names of a dump's shards that one is missing."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from wikiweft.errors import WikiweftError

_PAGE_IDS = re.compile(r"-p(\d{1,12})p(\d{1,12})\.")
_NUMBER = re.compile(r"pages-[a-z-]+(\d{1,3})\.xml")
# Some dumps name a shard by the pages that it holds, so deleted pages leave small gaps.
_WIDEST_NATURAL_GAP = 100


def check_shards(paths: Sequence[Path]) -> None:
    """Any unbroken run of shards will do, since only the dump's index says where they end."""
    numbered = sorted(
        (int(found[1]), path) for path in paths if (found := _NUMBER.search(path.name))
    )
    for (number, before), (following, after) in pairwise(numbered):
        if following > number + 1:
            raise _missing(f"Shard {number + 1}", before, after)
    ranges = [(_PAGE_IDS.search(path.name), path) for path in paths]
    spans = sorted((int(found[1]), int(found[2]), path) for found, path in ranges if found)
    for (first, last, before), (start, end, after) in pairwise(spans):
        if start - last > max(_WIDEST_NATURAL_GAP, min(last - first, end - start) / 4):
            raise _missing(f"The shard of pages {last + 1:,} to {start - 1:,}", before, after)


def _missing(shard: str, before: Path, after: Path) -> WikiweftError:
    return WikiweftError(
        f"{shard} is missing between {before.name} and {after.name}; add it, or to do without "
        "it, take the numbers out of the files' names."
    )
