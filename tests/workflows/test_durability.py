"""Kills and full disks. `WIKIWEFT_KILLS=25` makes the long form: 200 kills in all."""

import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.signals import heed_ctrl_c
from wikiweft.workflows.importing import import_files
from wikiweft.workflows.session import Session

KILLS = int(os.environ.get("WIKIWEFT_KILLS", "1"))
ARTICLES = 300
IMPORT = ["import", "texts", "links.tsv"]
COMMANDS = {
    "import": [*IMPORT, "--name", "new"],
    "replace": [*IMPORT, "--name", "spare", "--edition", "en", "--replace"],
    "crawl": ["crawl", "T0", "--from", "old", "--links", "30", "--name", "new"],
    "remove": ["remove", "spare"],
    "evaluate": ["evaluate", "old", "--measure", "degree", "--format", "csv", "--jobs", "2"],
    "rank": ["rank", "old", "--format", "csv"],
    "reduce": ["reduce", "old", "--around", "T0", "--size", "8", "--format", "csv"],
    "run": ["run", "study.toml"],
}
STUDY = """
[[source]]
command = "import"
name = "new"
paths = ["texts", "links.tsv"]

[[analysis]]
command = "keywords"
snapshot = "new"
"""


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("durability")
    generator = random.Random(0)
    words = ["".join(generator.choices("bdfgkmpz", k=6)) for _ in range(3000)]
    (folder / "texts").mkdir()
    for number in range(ARTICLES):
        (folder / "texts" / f"T{number}.txt").write_text(" ".join(generator.choices(words, k=400)))
    links = (f"T{n % ARTICLES}\tT{generator.randrange(ARTICLES)}\n" for n in range(30 * ARTICLES))
    (folder / "links.tsv").write_text("source\ttarget\n" + "".join(links))
    (folder / "study.toml").write_text(STUDY)
    with Session(folder / "wikiweft.db", jobs=1) as session:
        import_files(session, [folder / "texts", folder / "links.tsv"], name="old")
        import_files(session, [folder / "links.tsv"], name="spare")
    return folder


@dataclass
class Trial:
    folder: Path
    arguments: list[str]

    def start(self, **options):
        command = [sys.executable, "-m", "wikiweft", *self.arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=self.folder, **pipes, **options)

    def start_writing(self):
        """Return the process once its first transaction has begun."""
        process = self.start(preexec_fn=heed_ctrl_c)
        while process.poll() is None and not (self.folder / "wikiweft.db-journal").exists():
            time.sleep(0.0002)
        return process

    def finish(self, process=None):
        """What the user is left with: printed rows, result tables and snapshots."""
        process = process or self.start()
        out, err = process.communicate(timeout=300)
        assert process.returncode == 0, err
        tables = {path.name: path.read_bytes() for path in self.folder.glob("*/*.csv")}
        return out if "csv" in self.arguments else "", tables, self.snapshots()

    def snapshots(self):
        with closing(sqlite3.connect(self.folder / "wikiweft.db")) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert not connection.execute("PRAGMA foreign_key_check").fetchall()
            assert not connection.execute("SELECT 1 FROM snapshots WHERE name IS NULL").fetchall()
        with Session(self.folder / "wikiweft.db") as session:
            return {
                each.name: (
                    each.info,
                    {name: array[:].tobytes() for name, array in each.arrays.items()},
                    list(each.documents()),
                )
                for each in session.store.matching("*")
            }


@pytest.fixture
def trial(prepared, tmp_path):
    def fresh(command):
        shutil.rmtree(tmp_path / "work", ignore_errors=True)
        return Trial(shutil.copytree(prepared, tmp_path / "work"), COMMANDS[command])

    return fresh


@pytest.mark.parametrize("command", COMMANDS)
def test_a_kill_loses_nothing(trial, command):
    whole = trial(command)
    before = whole.snapshots()
    process = whole.start_writing()
    began = time.time()
    expected = whole.finish(process)
    writing_seconds = max((whole.folder / "wikiweft.db").stat().st_mtime - began, 0)

    generator = random.Random(command)
    for _ in range(KILLS):
        killed = trial(command)
        process = killed.start_writing()
        time.sleep(generator.uniform(0, writing_seconds))
        process.kill()
        process.communicate(timeout=30)  # Returns only when the workers have gone too.
        left = killed.snapshots()
        assert left in (before, expected[2])
        already_done = left != before and command in ("import", "remove")
        assert already_done or killed.finish() == expected


@pytest.mark.parametrize("command", ["import", "crawl", "evaluate"])
def test_a_full_disk_loses_nothing(trial, command):
    expected = trial(command).finish()
    cramped = trial(command)
    before = cramped.snapshots()
    limit = (cramped.folder / "wikiweft.db").stat().st_size + 8192
    process = cramped.start(
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit,) * 2)
    )
    _, err = process.communicate()
    assert (process.returncode, "Traceback" in err) == (1, False)
    assert "space" in err.splitlines()[-1]
    assert cramped.snapshots() == before
    assert cramped.finish() == expected


def test_ctrl_c_stops_quietly_and_loses_nothing(trial):
    interrupted = trial("import")
    before = interrupted.snapshots()
    process = interrupted.start_writing()
    process.send_signal(signal.SIGINT)
    _, err = process.communicate(timeout=30)
    assert (process.returncode, "Traceback" in err) == (130, False)
    assert interrupted.snapshots() == before


def test_commands_at_once_all_finish(trial):
    folder = trial("import").folder
    trials = [Trial(folder, COMMANDS[each]) for each in ("import", "evaluate", "remove")]
    for each, process in [(each, each.start()) for each in trials]:
        each.finish(process)
    assert list(trials[0].snapshots()) == ["new", "old"]
