"""What every workflow works with: an open workspace and some workers."""

import os
from pathlib import Path
from typing import Self

from wikiweft.cluster import Cluster
from wikiweft.parallel import MAX_JOBS, Workers
from wikiweft.store.store import Store


class Session:
    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        jobs: int | None = None,
        cluster: str | None = None,
    ) -> None:
        """Open ``path``: by default ``WIKIWEFT_DB``, or else ``wikiweft.db``.

        Work runs on ``jobs`` cores (all by default), or on the Dask scheduler at ``cluster``.
        """
        path = path or os.environ.get("WIKIWEFT_DB") or "wikiweft.db"
        self.workers = Workers(jobs)
        self.store = Store(Path(path).expanduser())
        if cluster:
            remote = Cluster(cluster)
            self.workers = Workers(jobs or min(remote.threads, MAX_JOBS), remote)

    def close(self) -> None:
        self.store.close()
        if self.workers.cluster:
            self.workers.cluster.shutdown()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
