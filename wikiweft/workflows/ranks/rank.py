"""Rank the articles of one snapshot, or topics across several by the Θ score."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from wikiweft.errors import WikiweftError, check_choice, check_range
from wikiweft.linkgraph.ordering import MAX_ALPHA, THETA_PLACES, percentile, standing, theta
from wikiweft.report.files import FilePath
from wikiweft.report.result import Chart, Detail, Result
from wikiweft.store.snapshot import Snapshot
from wikiweft.store.title_list import Array
from wikiweft.table import Column, Row, Table
from wikiweft.workflows.matching.series import (
    caution_columns,
    cautions,
    chosen_snapshots,
    describe,
    listed,
    name_in_figure,
)
from wikiweft.workflows.matching.topics import Topic, Topics, resolve_topics
from wikiweft.workflows.ranks.measurements import RANKINGS, Measured, Surfing, measured, pick
from wikiweft.workflows.session import Session

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLUMNS = {
    "pagerank": ("pagerank", "score"),
    "rank": ("pagerank", "rank"),
    "percentile": ("pagerank", "lower"),
    "cheirank": ("cheirank", "score"),
    "cheirank_rank": ("cheirank", "rank"),
    "cheirank_percentile": ("cheirank", "lower"),
    "rank_2d": ("2drank", "rank"),
}
_SHOWN = ["pagerank", "rank", "percentile", "cheirank", "cheirank_rank", "rank_2d"]
_DRAWN_TOPICS = 30
_MARKED_TOPICS = 20
_GATHERED_AT_ONCE = 100_000


def rank(
    session: Session,
    snapshots: str | Sequence[str],
    *,
    articles: FilePath | Sequence[str] | None = None,
    limit: int | None = None,
    by: Literal["pagerank", "cheirank", "2drank"] = "pagerank",
    personalize: str | Sequence[str] = (),
    alpha: float = 0.85,
) -> Result:
    """Articles in order of the measure ``by``; for several snapshots, topics in order of Θ."""
    check_choice("by", by, RANKINGS)
    check_range("alpha", alpha, 0, MAX_ALPHA)
    if limit is not None:
        check_range("limit", limit, 1)
    chosen = chosen_snapshots(session, snapshots)
    topics = None if articles is None else resolve_topics(session, articles, chosen)
    surfings = _surfings(session, chosen, listed(personalize), alpha)
    found = measured(session, chosen, RANKINGS, surfings)

    notes, details = list(cautions(chosen)), []
    charts: list[Chart] = []
    shown = ["title", *_SHOWN]
    if topics is None and len(chosen) == 1:
        table = _whole(chosen[0], found[0], by, limit)
    else:
        leaders = topics or _leaders(session, chosen, found, by, limit)
        contest = _Contest.of(leaders, found, by, within_list=topics is not None)
        table = contest.table(limit)
        if len(chosen) > 1:
            shown = ["topic", "theta", "mean_rank", "snapshot", "title", *_SHOWN[:4]]
            notes += _repeated_editions(chosen)
            caption = "Each topic's Θ, and the rank in each snapshot that went into it."
            details = [Detail("theta", caption, lambda: contest.summary(limit))]
            charts = [Chart("theta", caption, lambda: contest.draw(limit))]
    charts.append(_plane_chart(chosen, found, table[: _MARKED_TOPICS * len(chosen)]))
    return Result(
        table,
        title=f"Ranks in {chosen[0].name}" if len(chosen) == 1 else "Ranks across snapshots",
        snapshots=chosen,
        settings={"by": by, "alpha": alpha, "personalize": listed(personalize) or "no"},
        notes=notes,
        charts=charts,
        details=details,
        shown=[*shown, *caution_columns(chosen)],
    )


def _surfings(
    session: Session, snapshots: Sequence[Snapshot], titles: list[str], alpha: float
) -> list[Surfing]:
    if not titles:
        return [Surfing(alpha)] * len(snapshots)
    homes = resolve_topics(session, titles, snapshots)
    for row, column in np.argwhere(homes.articles < 0):
        raise WikiweftError(
            f"{homes.labels[row]!r} is not in snapshot {snapshots[column].name!r}, so its ranks "
            "cannot be personalised; leave out that title or that snapshot."
        )
    return [Surfing(alpha, tuple(np.unique(each).tolist())) for each in homes.articles.T]


def _values(name: str, picked: np.ndarray, snapshot: Snapshot) -> np.ndarray:
    return percentile(picked, snapshot.article_count) if _COLUMNS[name][1] == "lower" else picked


class _Gathered:
    """A column in rank order, gathered as it is read, since a terminal shows only its start."""

    def __init__(self, name: str, array: Array, order: np.ndarray, snapshot: Snapshot) -> None:
        self._values, self._order = _values(name, array[:], snapshot), order

    def __len__(self) -> int:
        return len(self._order)

    def __getitem__(self, index: slice) -> np.ndarray:
        return self._values[self._order[index]]


def _whole(snapshot: Snapshot, found: Measured, by: str, limit: int | None) -> Table:
    order = found[by]["order"][:limit]
    columns: dict[str, Column] = {"title": snapshot.titles.take(order)}
    for name, (kind, array) in _COLUMNS.items():
        columns[name] = (
            _values(name, pick(found[kind][array], order), snapshot)
            if len(order) <= _GATHERED_AT_ONCE
            else _Gathered(name, found[kind][array], order, snapshot)
        )
    columns["scope"] = np.broadcast_to(snapshot.info.scope, len(order))
    return Table(columns)


def _leaders(
    session: Session,
    snapshots: Sequence[Snapshot],
    found: list[Measured],
    by: str,
    limit: int | None,
) -> Topics:
    """Every snapshot's best articles, matched across the others."""
    depth = max(THETA_PLACES, limit or 0)
    leaders = []
    for snapshot, arrays in zip(snapshots, found, strict=True):
        # Ties can put more articles within the depth, even all of them.
        order = arrays[by]["order"][: 10 * depth]
        for title in snapshot.titles.take(order[pick(arrays[by]["rank"], order) <= depth]):
            titles = {snapshot.info.edition or "": title}
            leaders.append(Topic(title, title, titles=titles, untied=False))
    return resolve_topics(session, leaders, snapshots, announce_merges=False)


@dataclass(frozen=True)
class _Contest:
    """Topics by snapshots. Numbers are NaN where a topic is absent."""

    topics: Topics
    numbers: dict[str, np.ndarray]
    places: np.ndarray  # The ranks that Θ adds up: within the list, or else the whole snapshot.
    theta: np.ndarray
    mean: np.ndarray
    mean_rank: np.ndarray
    order: np.ndarray
    within_list: bool

    @staticmethod
    def of(topics: Topics, found: list[Measured], by: str, *, within_list: bool) -> "_Contest":
        numbers = {name: np.full((len(topics), len(found)), np.nan) for name in _COLUMNS}
        places = np.full((len(topics), len(found)), np.nan)
        for column, (snapshot, arrays) in enumerate(zip(topics.snapshots, found, strict=True)):
            rows, articles = topics.found(column)
            for name, (kind, array) in _COLUMNS.items():
                numbers[name][rows, column] = _values(
                    name, pick(arrays[kind][array], articles), snapshot
                )
            ranks = pick(arrays[by]["rank"], articles)
            places[rows, column] = (
                np.searchsorted(np.sort(ranks), ranks) + 1 if within_list else ranks
            )
        scores, mean = theta(places), np.nan_to_num(numbers["pagerank"]).mean(axis=1)
        mean_rank = standing(mean).rank
        order = np.lexsort((mean_rank, places[:, 0] if len(found) == 1 else -scores))
        order = order[~np.isnan(places[order]).all(axis=1)]
        return _Contest(topics, numbers, places, scores, mean, mean_rank, order, within_list)

    def table(self, limit: int | None) -> Table:
        columns = range(len(self.topics.snapshots))
        return Table.from_rows(
            self._row(row, each) for row in self.order[:limit] for each in columns
        )

    def _row(self, row: int, column: int) -> Row:
        snapshot, topic = self.topics.snapshots[column], self.topics.topics[row]
        present = not np.isnan(self.places[row, column])
        cells: Row = {"title": self.topics.title(row, column) if present else None}
        for name, values in self.numbers.items():
            cells[name] = (
                _whole_number(values[row, column])
                if _COLUMNS[name][1] == "rank"
                else values[row, column]
            )
        if self.within_list:
            cells["list_rank"] = _whole_number(self.places[row, column])
        if topic.group is not None:
            cells["group"] = topic.group
        if len(self.topics.snapshots) == 1:
            return {**cells, "topic": topic.label, "scope": snapshot.info.scope}
        return {**self._totals(row), **describe(snapshot), **cells}

    def _totals(self, row: int) -> Row:
        return {
            "topic": self.topics.topics[row].label,
            "theta": self.theta[row],
            "mean_pagerank": self.mean[row],
            "mean_rank": self.mean_rank[row],
        }

    def summary(self, limit: int | None) -> Table:
        names = [
            f"rank in {name_in_figure(each, self.topics.snapshots)}"
            for each in self.topics.snapshots
        ]
        return Table.from_rows(
            {
                **self._totals(row),
                **dict(zip(names, map(_whole_number, self.places[row]), strict=True)),
            }
            for row in self.order[:limit]
        )

    def draw(self, limit: int | None) -> "Figure":
        from wikiweft.report.rank_figures import draw_theta

        rows, snapshots = self.order[:limit][:_DRAWN_TOPICS], self.topics.snapshots
        points = np.column_stack([theta(each[:, None]) for each in self.places[rows].T])
        names = [name_in_figure(each, snapshots) for each in snapshots]
        return draw_theta([self.topics.topics[row].label for row in rows], names, points)


def _whole_number(value: Any) -> int | None:
    return None if np.isnan(value) else int(value)


def _repeated_editions(snapshots: Sequence[Snapshot]) -> Iterator[str]:
    counts = Counter(each.info.edition for each in snapshots if each.info.edition)
    if repeated := [f"{edition} {count} times" for edition, count in counts.items() if count > 1]:
        yield f"Θ adds up every snapshot given, so it counts {', '.join(repeated)}."


def _plane_chart(snapshots: Sequence[Snapshot], found: list[Measured], best: Table) -> Chart:
    planes = [
        (
            name_in_figure(snapshot, snapshots),
            arrays["2drank"]["plane"][:],
            arrays["2drank"]["edges"][:],
            [
                (row["title"], row["rank"], row["cheirank_rank"])
                for row in best
                if row["title"] is not None and row.get("snapshot", snapshot.name) == snapshot.name
            ],
        )
        for snapshot, arrays in zip(snapshots, found, strict=True)
        if snapshot.article_count
    ]

    def draw() -> "Figure":
        from wikiweft.report.rank_figures import Plane, draw_planes

        return draw_planes([Plane(*plane) for plane in planes])

    caption = (
        "Articles by PageRank and CheiRank, with the table's first ones marked. Those above the "
        "diagonal are better known than they are communicative."
    )
    return Chart("plane", caption, draw)
