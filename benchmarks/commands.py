"""Every command and Python function, on a small and a large input, cold and warm. Five minutes."""

import json
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import WIKIWEFT, data_folder, print_table, run, unpacked

STUDY = """
[[analysis]]
command = "evaluate"
snapshot = "crawl"

[[analysis]]
command = "rank"
snapshots = "links"
limit = 100
"""

FUNCTION = """
import json, sys, time
import wikiweft

with wikiweft.Workspace() as workspace:
    stored = workspace.store.snapshot("text")
    text = "\\n\\n".join(stored.article(number).text for number in range(int(sys.argv[2])))
    words, graph = workspace.to_scipy("text"), workspace.to_scipy("links")
times = []
for _ in range(2):
    start = time.perf_counter()
    eval("wikiweft." + sys.argv[1])
    times.append(time.perf_counter() - start)
print(json.dumps(times))
"""
FUNCTIONS = {
    "keywords": "keywords(text)",
    "centralities": "centralities(words)",
    "pagerank": "pagerank(graph)",
    "reduced_google_matrix": "reduced_google_matrix(graph, range(40))",
    "node2vec": "node2vec(graph)",
}


def commands(text, links, seed, topics):
    around = ["links", "--around", topics[0], "--size", 40]
    return {
        "import (text)": ["import", *text, "--name", "text", "--replace"],
        "import (links)": ["import", links, "--name", "links", "--replace"],
        "snapshots": ["snapshots"],
        "links": ["links", "links", "--format", "csv"],
        "export": ["export", "links", "links.parquet"],
        "coverage": ["coverage", *topics, "--snapshots", "links"],
        "crawl": ["crawl", seed, "--from", "text", "--name", "crawl"],
        "study": ["study", seed, "--from", "text", "--name", "crawl"],
        "keywords": ["keywords", "--snapshot", "text", "--format", "csv"],
        "concepts": ["concepts", "text", "--format", "csv"],
        "evaluate": ["evaluate", "text"],
        "suggest": ["suggest", "text"],
        "rank": ["rank", "links", "--limit", 100],
        "track": ["track", *topics, "--snapshots", "links"],
        "distance": ["distance", *topics, "--snapshots", "links", "--seeds", 2],
        "reduce": ["reduce", *around],
        "friends": ["friends", *around],
        "sensitivity": ["sensitivity", *around],
        "run": ["run", "study.toml"],
    }


def measure(size, folder, jobs, joined_articles):
    where = {"cwd": folder / size, "env": os.environ | {"NUMBA_CACHE_DIR": str(folder / "numba")}}
    where["cwd"].mkdir()
    (where["cwd"] / "study.toml").write_text(STUDY)
    rows = {}

    def note(job, cold, warm, peak):
        rows[job] = {f"{size}: cold": cold, f"{size}: warm": warm, f"{size}: MB": peak}

    for job, arguments in jobs.items():
        cold, warm = (run([WIKIWEFT, *arguments], **where) for _ in range(2))
        note(job, cold.seconds, warm.seconds, max(cold.peak_mb, warm.peak_mb))
    for name, call in FUNCTIONS.items():
        done = run([sys.executable, "-c", FUNCTION, call, joined_articles], **where)
        note(f"wikiweft.{name}", *json.loads(done.output), done.peak_mb)
    done = run([WIKIWEFT, "remove", "text"], **where)
    note("remove", done.seconds, "", done.peak_mb)
    return rows


def main(folder):
    data = data_folder()
    latgalian = data / "dumps/xml/ltgwiki-2017-pages-articles.xml.bz2"
    wikispeedia = [
        unpacked("wikispeedia/plaintext_articles.tar.xz"),
        data / "wikispeedia/links.tsv",
    ]
    english = data / "graphs/enwiki.wikilink_graph.2002-03-01.rebuilt.csv.gz"
    small = commands([latgalian], latgalian, "Latgola", ["Latgola", "Latveja"])
    large = commands(wikispeedia, english, "Mars", ["England", "Germany"])
    rows = measure("small", folder, small, 5), measure("large", folder, large, 50)
    print_table([{"job": job, **rows[0][job], **rows[1][job]} for job in rows[0]])

    first_use = {"cwd": folder, "env": os.environ | {"NUMBA_CACHE_DIR": str(folder / "unused")}}
    demos = {
        "--help": ["--help"],
        "demo, compiling everything": ["demo"],
        "demo, in a new workspace": ["demo", "--db", "new.db", "--folder", "new"],
        "demo again": ["demo"],
    }
    runs = {job: run([WIKIWEFT, *arguments], **first_use) for job, arguments in demos.items()}
    print_table([{"job": job, "seconds": it.seconds, "MB": it.peak_mb} for job, it in runs.items()])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
