"""The reduction commands from start to finish, with their peak memory.

python -m benchmarks.reduction_commands NODES [--articles 40] [--only reduce]
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.graphs import wikipedia_like
from benchmarks.harness import WIKIWEFT, print_table, run, scratch_folder
from benchmarks.reduction import choose
from wikiweft.store.content import Links, SnapshotContent, SnapshotInfo
from wikiweft.store.title_list import TitleList
from wikiweft.workflows.session import Session


def prepare(folder: Path, nodes: int, articles: int) -> list[str]:
    """Write a workspace and a list of articles, and return the list."""
    links = wikipedia_like(nodes)
    content = SnapshotContent(
        SnapshotInfo("generated", "given", "none"),
        TitleList.of(f"Article {node}" for node in range(nodes)),
        Links(links.indptr, links.indices),
    )
    with Session(folder / "wikiweft.db") as session:
        session.store.add("graph", content)
    titles = [f"Article {node}" for node in choose(links, articles, "famous")]
    (folder / "list.txt").write_text("\n".join(titles))
    print(f"{nodes:,} nodes, {links.nnz:,} links, {articles:,} articles")
    return titles


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nodes", type=int)
    parser.add_argument("--articles", type=int, default=40)
    parser.add_argument("--only", nargs="+", help="the first word of the jobs to run")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory(dir=scratch_folder()) as folder:
        titles = prepare(Path(folder), options.nodes, options.articles)
        listed = ["graph", "--articles", "list.txt"]
        jobs = {
            "reduce": ["reduce", *listed],
            "reduce, cached": ["reduce", *listed],
            "friends, cached": ["friends", *listed],
            "sensitivity, cached": ["sensitivity", *listed],
            "explain": ["reduce", *listed, "--explain", *titles[:2]],
            "around": ["reduce", "graph", "--around", titles[0]],
        }
        rows = []
        for job, arguments in jobs.items():
            if not options.only or job.partition(",")[0] in options.only:
                done = run([WIKIWEFT, *arguments, "--format", "csv"], cwd=folder)
                rows.append({"job": job, "seconds": done.seconds, "peak MB": done.peak_mb})
        print_table(rows)


if __name__ == "__main__":
    main()
