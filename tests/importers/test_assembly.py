from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wikiweft.importers import assembly
from wikiweft.importers.assembly import LinkCollector, follow_redirects, number_articles
from wikiweft.store.content import Links

PAGES = 9
page = st.integers(-1, PAGES - 1)
chains = st.lists(page, min_size=PAGES, max_size=PAGES)


def walk(leads_to, start):
    for _ in leads_to:
        if start < 0 or leads_to[start] == start:
            return start
        start = leads_to[start]
    return -1


@given(chains)
def test_redirects_end_where_a_plain_walk_does(leads_to):
    expected = [walk(leads_to, start) for start in range(PAGES)]
    assert follow_redirects(np.array(leads_to)).tolist() == expected


def test_a_long_chain_is_followed_to_its_end():
    assert not follow_redirects(np.maximum(np.arange(5000) - 1, 0)).any()


@given(chains, st.lists(st.tuples(page, st.integers(-1, PAGES + 2)), max_size=80), st.booleans())
def test_rows_match_those_built_one_link_at_a_time(leads_to, pairs, keep_order):
    leads_to[:4] = range(4)
    own, reached = number_articles(np.array(leads_to))
    rows = [[] for _ in range(own.max() + 1)]
    for source, target in pairs:
        if source >= 0 and 0 <= target < PAGES and own[source] >= 0 and reached[target] >= 0:
            rows[own[source]].append(reached[target])
    expected = Links.from_rows(row if keep_order else sorted(row) for row in rows)

    collector = LinkCollector()
    with patch.object(assembly, "_BLOCK", 5):
        for batch in np.array_split(np.array(pairs, dtype=np.int32).reshape(-1, 2), 3):
            collector.add(*batch.T)
        links = collector.build(len(rows), own, reached, keep_order=keep_order)

    assert links.indptr.tolist() == expected.indptr.tolist()
    assert links.indices.tolist() == expected.indices.tolist()
    assert (links.self_links, links.repeats) == (expected.self_links, expected.repeats)
