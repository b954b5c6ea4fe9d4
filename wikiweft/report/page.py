"""Results as one HTML file that needs nothing else."""

from base64 import b64encode
from collections.abc import Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from wikiweft.report.figures import render
from wikiweft.report.files import FilePath, printable, replacing
from wikiweft.report.provenance import ATTRIBUTION, sources, versions
from wikiweft.report.result import Chart, Result
from wikiweft.table import cell_text

MAX_ROWS = 5000
_ROWS_LEFT_OPEN = 30


def write_report(path: FilePath, title: str, results: Sequence[Result]) -> None:
    environment = Environment(
        loader=PackageLoader("wikiweft.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("page.html").render(
        title=title,
        results=results,
        sources=sources(snapshot for result in results for snapshot in result.snapshots),
        versions=versions(),
        attribution=ATTRIBUTION,
        max_rows=MAX_ROWS,
        rows_left_open=_ROWS_LEFT_OPEN,
        cell_text=cell_text,
        image=_image,
        setting_text=_setting_text,
    )
    with replacing(path) as file:
        file.write(printable(page))


def _image(chart: Chart) -> str:
    return f"data:image/svg+xml;base64,{b64encode(render(chart.draw, 'svg')).decode()}"


def _setting_text(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
