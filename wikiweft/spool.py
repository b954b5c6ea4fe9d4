"""Batches set aside on disk, in a file that has no name and so cannot be left behind."""

import os
import pickle
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import zstandard

from wikiweft.errors import WikiweftError


class Place(NamedTuple):
    start: int
    length: int


class Spool:
    """Threads may share one."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder or Path(tempfile.gettempdir())
        self._option = "--db" if folder else "TMPDIR"
        self._lock = threading.Lock()
        with self._writing():
            self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115

    def close(self) -> None:
        with suppress(OSError):  # Closing tries again a write that failed.
            self._file.close()

    def put(self, batch: Any) -> Place:
        content = zstandard.compress(pickle.dumps(batch, pickle.HIGHEST_PROTOCOL), level=-1)
        with self._lock, self._writing():
            place = Place(self._file.seek(0, os.SEEK_END), self._file.write(content))
            self._file.flush()
        return place

    def get(self, place: Place) -> Any:
        with self._lock:
            self._file.seek(place.start)
            content = self._file.read(place.length)
        return pickle.loads(zstandard.decompress(content))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise WikiweftError(
                f"Cannot write a temporary file in {self._folder} ({error.strerror}); "
                f"free some space there, or choose another folder with {self._option}."
            ) from error
