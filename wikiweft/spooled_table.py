"""A table whose rows wait on disk, so that memory does not grow with their number."""

import weakref
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

from wikiweft.spool import Place, Spool
from wikiweft.table import Table

BLOCK_ROWS = 8192

Block = list[list[Any]]  # Some rows, by column.


def spooled_table(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> Table:
    """Rows that fit in one block stay in memory."""
    blocks = _Blocks(len(names), rows)
    return Table({name: _Column(blocks, place) for place, name in enumerate(names)})


class _Blocks:
    def __init__(self, width: int, rows: Iterable[Sequence[Any]]) -> None:
        self.rows = 0
        self._places: list[Place] = []
        self._last: Block = [[] for _ in range(width)]
        remaining = iter(rows)
        while block := list(islice(remaining, BLOCK_ROWS)):
            if self.rows:
                self._set_aside()
            self._last = list(map(list, zip(*block, strict=True)))
            self.rows += len(block)

    def __getitem__(self, number: int) -> Block:
        return self._read(self._places[number]) if number < len(self._places) else self._last

    def _set_aside(self) -> None:
        if not self._places:
            self._spool = Spool(None)
            self._read = lru_cache(maxsize=2)(self._spool.get)
            weakref.finalize(self, self._spool.close)
        self._places.append(self._spool.put(self._last))


class _Column:
    def __init__(self, blocks: _Blocks, place: int) -> None:
        self._blocks, self._place = blocks, place

    def __len__(self) -> int:
        return self._blocks.rows

    def __getitem__(self, index: slice) -> list[Any]:
        rows = range(len(self))[index]
        if rows.step != 1:
            return self[:][index]
        values = []
        for number in range(rows.start // BLOCK_ROWS, -(-rows.stop // BLOCK_ROWS)):
            first = number * BLOCK_ROWS
            values += self._blocks[number][self._place][
                max(rows.start - first, 0) : rows.stop - first
            ]
        return values
