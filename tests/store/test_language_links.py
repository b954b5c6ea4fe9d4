from hypothesis import given
from hypothesis import strategies as st

from wikiweft.store.language_links import LanguageLinks, pack_rows

KEYS = st.tuples(st.integers(0, 5), st.sampled_from(["fr", "de", "zh-min-nan"]))


@given(st.dictionaries(KEYS, st.text("aAé: 火", min_size=1, max_size=2)))
def test_both_directions_agree_with_a_dictionary(titles):
    links = LanguageLinks(pack_rows(7, [(*key, title) for key, title in titles.items()]))
    assert bool(links) == bool(titles)
    for article in range(7):
        assert links.of(article) == {e: t for (a, e), t in titles.items() if a == article}
    for (_, edition), title in titles.items():
        holders = [a for (a, e), t in titles.items() if (e, t) == (edition, title)]
        assert links.article(edition, title) == min(holders)
    assert links.article("fr", "Absent") is None
