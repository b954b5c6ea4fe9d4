"""What every workflow works with: an open workspace and some workers."""

import os
from pathlib import Path
from typing import Self

from wikiweft.parallel import Workers
from wikiweft.store.store import Store


class Session:
    def __init__(
        self,
        path: str | os.PathLike[str] = "wikiweft.db",
        *,
        jobs: int | None = None,
        cluster: str | None = None,
    ) -> None:
        self.store = Store(Path(path).expanduser())
        self.workers = Workers(jobs)

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
