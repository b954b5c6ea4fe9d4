"""Generated dumps with the proportions of English Wikipedia's, kept between runs."""

import bz2
import random
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xopen import xopen

from benchmarks.harness import data_folder, scratch_folder

_SAMPLES = ("enwiki-pages-articles-excerpt.xml.bz2", "ltgwiki-2017-pages-articles.xml.bz2")
_ROWS_PER_INSERT = 40_000

LAYOUTS = {
    "ids": "pl_from pl_from_namespace pl_target_id",
    "titles": "pl_from pl_namespace pl_title pl_from_namespace",
    "titles by source": "pl_from pl_namespace pl_title",
}


def xml_shards(shards: int, copies: int, revisions: int = 1) -> list[Path]:
    """Each copy is 10 MB of real pages, renamed, and with nine links in ten sent to other copies.

    With several ``revisions``, each page's one is repeated at yearly steps up to 2020.
    """
    folder = scratch_folder() / f"xml-{shards}-{copies}-{revisions}"
    paths = [folder / f"enwiki-2020-12-01-p{shard}.xml.bz2" for shard in range(shards)]
    if (folder / "done").exists():
        return paths
    folder.mkdir(exist_ok=True)
    samples = [_sample(name) for name in _SAMPLES]
    header = samples[0][: samples[0].index("  <page>")]
    pages = [page for sample in samples for page in re.findall(r"(?s)  <page>.*?</page>\n", sample)]
    titles = re.findall(r"<title>(.*)</title>\s*<ns>0<", "".join(pages))
    chance = random.Random(0)

    def link(found: re.Match[str]) -> str:
        if chance.random() < 0.1:
            return found[0]
        return f"{found[1]}{chance.choice(titles)} {chance.randrange(shards * copies)}"

    def history(found: re.Match[str]) -> str:
        years = range(2021 - revisions, 2021)
        return "".join(re.sub(r"(?<=<timestamp>)[\d-]+", f"{y}-01-15", found[0]) for y in years)

    for shard, path in enumerate(paths):
        with bz2.open(path, "wt", encoding="utf-8") as file:
            file.write(header)
            for copy in range(shard * copies, (shard + 1) * copies):
                for number, page in enumerate(pages, copy * len(pages) + 1):
                    page = re.sub(r"<id>\d+", f"<id>{number}", page, count=1)
                    page = page.replace("</title>", f" {copy}</title>")
                    page = re.sub(r'(\[\[|<redirect title=")[^\[\]|:"<\n]+(?=[|\]"])', link, page)
                    file.write(re.sub(r"(?s)<revision>.*</revision>", history, page))
            file.write("</mediawiki>\n")
    (folder / "done").touch()
    return paths


def xml_outline(pages: int) -> Path:
    """Many pages in little space: of 18, 11 are redirects and 7 have 40 links and no other text."""
    path = scratch_folder() / f"xml-outline-{pages}.xml.gz"
    if path.exists():
        return path
    chance = np.random.default_rng(0)
    titles = [title.strip("'") for title in _titles(pages, chance).to_pylist()]
    partial = path.with_name("partial.gz")
    with xopen(partial, "wt", compresslevel=1, threads=0) as file:
        file.write("<mediawiki>")
        for number, title in enumerate(titles):
            start, count = ("", 40) if number % 18 < 7 else ("#REDIRECT ", 1)
            links = "]] [[".join(titles[each] for each in chance.integers(0, pages, count).tolist())
            file.write(
                f"<page><title>{title}</title><ns>0</ns><id>{number + 1}</id><revision><timestamp>"
                f"2020-01-01T00:00:00Z</timestamp><text>{start}[[{links}]]</text></revision></page>"
            )
        file.write("</mediawiki>")
    return partial.rename(path)


def sql_tables(links: int, layout: str = "ids", level: int = 6) -> list[Path]:
    """For 1,600 links there are 62 pages: 7 articles, 11 redirects and 44 in other namespaces."""
    folder = scratch_folder() / f"sql-{links}-{layout.replace(' ', '-')}"
    names = ["page", "redirect", "pagelinks", *["linktarget"] * (layout == "ids")]
    paths = {name: folder / f"enwiki-20260101-{name}.sql.gz" for name in names}
    if (folder / "done").exists():
        return list(paths.values())
    folder.mkdir(exist_ok=True)
    chance = np.random.default_rng(0)
    page_count, target_count = links * 62 // 1600, links * 110 // 1600
    kinds = chance.choice(3, target_count, p=np.array([7, 11, 44]) / 62)
    namespaces = np.where(kinds == 2, chance.choice([1, 2, 3, 4, 14], target_count), 0)
    titles = _titles(target_count, chance)  # Those past the pages are missing ones.
    ids = np.cumsum(chance.integers(1, 3, page_count))
    articles, redirects, others = (np.flatnonzero(kinds[:page_count] == kind) for kind in range(3))

    def write(name: str, columns: str, batches: Iterable[list[object]]) -> None:
        with xopen(paths[name], "wb", compresslevel=level, threads=0) as file:
            definitions = ",\n".join(f"  `{column}` blob" for column in columns.split())
            file.write(f"-- MySQL dump\nCREATE TABLE `{name}` (\n{definitions}\n);\n".encode())
            for batch in batches:
                file.write(f"INSERT INTO `{name}` VALUES {_rows(batch)};\n".encode())

    def page(rows: np.ndarray) -> list[object]:
        named = [ids[rows], namespaces[rows], titles.take(rows), (kinds[rows] == 1).astype(int)]
        touched = [_quoted(pa.array(chance.integers(2025e10, 2026e10, len(rows)))) for _ in "ab"]
        sizes = [chance.integers(1, high, len(rows)) for high in (10**9, 10**4)]
        return [
            *named,
            "0",
            chance.random(len(rows)).round(12),
            *touched,
            *sizes,
            "'wikitext',NULL",
        ]

    def link_rows() -> Iterator[list[object]]:
        # Half of the rows join articles. Few targets take many links, as on Wikipedia.
        weights = chance.pareto(1.5, target_count) + 0.1
        weights[articles] *= 20
        ends = np.cumsum(weights) * (links / weights.sum())
        for rows in _batches(links):
            from_article = chance.random(len(rows)) < 0.68
            picked = [chance.choice(pages, len(rows)) for pages in (articles, others)]
            sources = np.where(from_article, *picked)
            if layout == "titles by source":
                sources = np.sort(sources)
                targets = np.searchsorted(ends, chance.integers(0, links, len(rows)))
            else:
                targets = np.searchsorted(ends, rows)
                sources = sources[np.lexsort([sources, targets])]
            columns = {
                "pl_from": ids[sources],
                "pl_from_namespace": namespaces[sources],
                "pl_target_id": targets + 1,
                "pl_namespace": namespaces[targets],
                "pl_title": titles.take(targets),
            }
            yield [columns[name] for name in LAYOUTS[layout].split()]

    write(
        "page",
        "page_id page_namespace page_title page_is_redirect page_is_new page_random page_touched "
        "page_links_updated page_latest page_len page_content_model page_lang",
        map(page, _batches(page_count)),
    )
    write(
        "redirect",
        "rd_from rd_namespace rd_title rd_interwiki rd_fragment",
        (
            [ids[redirects[rows]], "0", titles.take(chance.choice(articles, len(rows))), "'',''"]
            for rows in _batches(len(redirects))
        ),
    )
    write("pagelinks", LAYOUTS[layout], link_rows())
    if layout == "ids":
        order = pc.sort_indices(titles).to_numpy().astype(np.int64)
        batches = (order[rows] for rows in _batches(target_count))
        targets = ([rows + 1, namespaces[rows], titles.take(rows)] for rows in batches)
        write("linktarget", "lt_id lt_namespace lt_title", targets)
    (folder / "done").touch()
    return list(paths.values())


def _sample(name: str) -> str:
    return bz2.decompress((data_folder() / "dumps/xml" / name).read_bytes()).decode()


def _titles(count: int, chance: np.random.Generator) -> pa.Array:
    """Distinct, and about as long as real ones: two English words and a number."""
    words = pa.array(sorted(set(re.findall(r"\b[A-Z][a-z]{2,8}\b", _sample(_SAMPLES[0])))))
    first, second = (words.take(chance.integers(0, len(words), count)) for _ in "ab")
    number = pa.array(np.arange(count)).cast(pa.string())
    return _quoted(pc.binary_join_element_wise(first, second, number, "_"))


def _quoted(values: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise("'", values.cast(pa.string()), "'", "")


def _batches(count: int) -> Iterator[np.ndarray]:
    for start in range(0, count, _ROWS_PER_INSERT):
        yield np.arange(start, min(start + _ROWS_PER_INSERT, count))


def _rows(columns: list[object]) -> str:
    texts = [
        each if isinstance(each, str) else pa.array(each).cast(pa.string()) for each in columns
    ]
    rows = pc.binary_join_element_wise(*texts, ",")
    return f"({pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), '),(')[0]})"
