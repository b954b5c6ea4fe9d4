"""A real Dask scheduler and workers on loopback, started as the manual says."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from distributed import Client


@dataclass
class Cluster:
    folder: Path
    address: str = ""
    processes: list[subprocess.Popen] = field(default_factory=list)

    def start(self, *arguments, **options):
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
        ]
        command += ["--dashboard-address", "127.0.0.1:0"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.processes.append(subprocess.Popen(command, cwd=self.folder, **quiet, **options))
        return self.processes[-1]

    def add_workers(self, count, **options):
        arguments = ("worker", self.address, "--nthreads", "1", "--no-nanny")
        with Client(self.address) as client:
            wanted = len(client.nthreads()) + count
            workers = [self.start(*arguments, **options) for _ in range(count)]
            client.wait_for_workers(wanted, timeout=120)
        return workers


@contextmanager
def running_scheduler(folder):
    cluster, contact = Cluster(folder), folder / "scheduler.json"
    try:
        scheduler = cluster.start("scheduler", "--port", "0", "--scheduler-file", contact)
        while not (contact.exists() and contact.read_text().rstrip().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.05)
        cluster.address = json.loads(contact.read_text())["address"]
        yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()
