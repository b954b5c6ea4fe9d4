"""Wikispeedia's key concepts on Dask workers and on local cores. About six minutes."""

import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.harness import WIKIWEFT, data_folder, print_table, run, unpacked
from tests.builders import add_snapshot
from tests.dask import running_scheduler
from wikiweft import Workspace


def evaluate(source, *options):
    fresh = shutil.copy(source, source.with_name("fresh.db"))
    return run([WIKIWEFT, "evaluate", "s", "--db", fresh, "--format", "csv", *options])


def copies(stored, folder, count):
    """Wikispeedia several times over. Each copy differs, so that none comes from the cache."""
    path = folder / f"copies{count}.db"
    articles = [stored.article(number) for number in range(stored.article_count)]
    texts = {
        f"{each.title} {copy}": replace(each, page_id=copy)
        for copy in range(count)
        for each in articles
    }
    with Workspace(path) as workspace:
        add_snapshot(workspace, "s", dict.fromkeys(texts, ()), texts=texts)
    return path


def main(folder):
    source = folder / "wikispeedia.db"
    texts = unpacked("wikispeedia/plaintext_articles.tar.xz")
    with Workspace(source) as workspace:
        workspace.import_files([texts, data_folder() / "wikispeedia/links.tsv"], name="s")
        sizes = {count: copies(workspace.store.snapshot("s"), folder, count) for count in (1, 10)}
    runs = {"--jobs 2": evaluate(source, "--jobs", 2)}
    memory = []
    with running_scheduler(folder) as cluster:
        for name in ("one worker", "two workers"):
            cluster.add_workers(1)
            runs[name] = evaluate(source, "--cluster", cluster.address)
        for count, path in sizes.items():
            command = [WIKIWEFT, "keywords", "--snapshot", "s", "--db", path, "--format", "csv"]
            done = run([*command, "--cluster", cluster.address])
            row = {"articles": 4604 * count, "seconds": done.seconds}
            memory.append(row | {"coordinator's peak MB": done.peak_mb})
    if len({each.output for each in runs.values()}) > 1:
        sys.exit("The tables differ.")
    two = runs["two workers"].seconds
    print_table(
        [
            {
                "run": name,
                "seconds": each.seconds,
                "two workers' speed over this": each.seconds / two,
                "peak MB": each.peak_mb,
            }
            for name, each in runs.items()
        ]
    )
    print_table(memory)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
