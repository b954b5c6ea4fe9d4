"""Every analysis on the built-in wiki."""

from pathlib import Path

from wikiweft.report.files import FilePath, replacing
from wikiweft.report.result import Result
from wikiweft.workflows.concept_study.evaluate import evaluate
from wikiweft.workflows.session import Session
from wikiweft.workflows.studies.run import REPORT, run

STUDY = Path(__file__).parents[2] / "sample" / "demo.toml"
_CRAWL = "demo-crawl"


class _DemoResult(Result):
    """The concept study's scores, whose report is that of the whole demo."""

    def __init__(self, scores: Result, page: Path) -> None:
        vars(self).update(vars(scores))
        self._page = page

    def report(self, path: FilePath) -> None:
        content = self._page.read_bytes()
        with replacing(path, "wb") as file:
            file.write(content)


def demo(session: Session, *, folder: FilePath = "wikiweft-demo") -> Result:
    """Run the study file that comes with the sample wiki, and return its ``evaluate`` rows."""
    steps = run(session, STUDY, folder=folder)
    result = _DemoResult(evaluate(session, _CRAWL), Path(folder).expanduser() / REPORT)
    commands = ", ".join(dict.fromkeys(steps.column("command")[1:]))
    result.notes += [f"Ran {commands} on model-written sample data.", *steps.notes]
    return result
