"""Timing, peak memory and the result table that every benchmark prints."""

import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import psutil

WIKIWEFT = str(Path(sys.executable).with_name("wikiweft"))


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float
    output: str


def data_folder() -> Path:
    if "WIKIWEFT_DATA" not in os.environ:
        sys.exit("Set WIKIWEFT_DATA to the folder of real data; see docs/development.md.")
    return Path(os.environ["WIKIWEFT_DATA"])


def scratch_folder() -> Path:
    """Where generated inputs are kept between runs."""
    default = Path(tempfile.gettempdir()) / "wikiweft-benchmarks"
    folder = Path(os.environ.get("WIKIWEFT_SCRATCH", default))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def unpacked(archive: str) -> Path:
    """The one top folder of an archive in the data folder."""
    target = scratch_folder() / Path(archive).name.removesuffix(".tar.xz")
    if not target.exists():
        with tarfile.open(data_folder() / archive) as tar:
            tar.extractall(target, filter="data")
    return next(target.iterdir())


def best_of(function: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """The shortest wall time of several calls, and the last call's result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return min(times), result


def run(command: Sequence[object], **options: Any) -> Run:
    """Run a command; its peak is the most that it and its workers held at once."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = psutil.Popen([str(part) for part in command], **{"stdout": output, **options})
        peak, family = 0, [process]
        with ThreadPoolExecutor(1) as waiter:
            ended = waiter.submit(lambda: (process.wait(), time.perf_counter() - start))
            for poll in count():
                if wait([ended], 0.05).done:
                    break
                with suppress(psutil.NoSuchProcess):
                    # Looking for workers reads every process, which takes time from the command.
                    if poll % 10 == 0:
                        family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(each.memory_info().rss for each in family))
        status, seconds = ended.result()
        if status:
            raise subprocess.CalledProcessError(status, process.args)
        output.seek(0)
        return Run(seconds, peak / 1e6, output.read())


def own_peak_mb() -> float:
    """The peak memory of this process so far (Linux)."""
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def print_table(rows: Sequence[dict[str, Any]]) -> None:
    """Print rows as Markdown, ready for docs/benchmarks."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, ["---"] * len(columns)]
    lines += [[_cell(row.get(column, "")) for column in columns] for row in rows]
    print("\n".join(f"| {' | '.join(line)} |" for line in lines), flush=True)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)
