"""NumPy arrays as chunked blobs, read whole at disk speed or a few entries at a time."""

import json
from collections.abc import Mapping
from functools import lru_cache
from math import prod

import numpy as np

from wikiweft.errors import WikiweftError
from wikiweft.store.database import Database

CHUNK_BYTES = 1 << 18


class StoredArray:
    """``array[:]`` reads it all; ``array[i]`` and ``array[i:j]`` read only the chunks needed."""

    def __init__(self, database: Database, id: int, dtype: str, shape: str) -> None:
        self._database = database
        self._id = id
        self.dtype = np.dtype(dtype)
        self.shape = tuple(json.loads(shape))
        self._row_bytes = self.dtype.itemsize * prod(self.shape[1:])
        self._chunk = lru_cache(maxsize=8)(self._read_chunk)
        if self.dtype.hasobject:
            raise WikiweftError(f"{database.path} is damaged; restore it from a copy.")

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: int | slice) -> np.ndarray:
        rows = range(len(self))[index]
        if isinstance(rows, int):
            return self._read(rows, 1)[0]
        if rows.step != 1:
            return self[:][index]
        return self._read(rows.start, len(rows))

    def _read(self, first_row: int, rows: int) -> np.ndarray:
        buffer = np.empty(rows * self._row_bytes, dtype=np.uint8)
        filled = 0
        while filled < len(buffer):
            position, skip = divmod(first_row * self._row_bytes + filled, CHUNK_BYTES)
            part = self._chunk(position)[skip : skip + len(buffer) - filled]
            if not len(part):
                raise self._database.gone()
            buffer[filled : filled + len(part)] = part
            filled += len(part)
        return buffer.view(self.dtype).reshape(rows, *self.shape[1:])

    def _read_chunk(self, position: int) -> np.ndarray:
        found = self._database.query(
            "SELECT body FROM chunks WHERE array = ? AND position = ?", (self._id, position)
        )
        return np.frombuffer(found[0][0] if found else b"", dtype=np.uint8)


def as_bytes(array: np.ndarray) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def load_bundle(database: Database, snapshot: int, bundle: str) -> dict[str, StoredArray]:
    found = database.query(
        "SELECT name, id, dtype, shape FROM arrays WHERE snapshot = ? AND bundle = ? ORDER BY id",
        (snapshot, bundle),
    )
    return {name: StoredArray(database, *fields) for name, *fields in found}


def save_bundle(
    database: Database, snapshot: int, bundle: str, arrays: Mapping[str, np.ndarray]
) -> None:
    """Replace a named set of arrays. A single number is stored as an array of one."""
    with database.transaction():
        database.query("DELETE FROM arrays WHERE snapshot = ? AND bundle = ?", (snapshot, bundle))
        for name, values in arrays.items():
            array = np.atleast_1d(values)
            id = database.insert(
                "INSERT INTO arrays (snapshot, bundle, name, dtype, shape) VALUES (?, ?, ?, ?, ?)",
                (snapshot, bundle, name, array.dtype.str, json.dumps(array.shape)),
            )
            content = as_bytes(array)
            database.insert_many(
                "INSERT INTO chunks VALUES (?, ?, ?)",
                (
                    (id, start // CHUNK_BYTES, content[start : start + CHUNK_BYTES])
                    for start in range(0, len(content), CHUNK_BYTES)
                ),
            )
