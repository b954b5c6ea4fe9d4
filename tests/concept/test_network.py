from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from wikiweft.concept import network
from wikiweft.concept.network import concept_degrees, concept_network, shared_between
from wikiweft.errors import WikiweftError

concept_sets = st.lists(st.sets(st.integers(0, 9), max_size=6), min_size=1, max_size=12)


def members_of(sets):
    return sparse.csr_array(np.array([[word in each for word in range(10)] for each in sets], int))


@given(concept_sets, st.integers(1, 4), st.sampled_from([1, 7, 10**6]))
def test_blocks_of_any_size_agree_with_a_loop_over_pairs(sets, threshold, block):
    shared = {(a, b): len(sets[a] & sets[b]) for a, b in combinations(range(len(sets)), 2)}
    expected = {pair: count for pair, count in shared.items() if count >= threshold}
    members = members_of(sets)
    first, second = np.array(list(shared), dtype=int).reshape(-1, 2).T
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(network, "_BLOCK_COINCIDENCES", block)
        assert dict(concept_network(members, threshold).todok().items()) == expected
        assert shared_between(members, first, second).tolist() == list(shared.values())
        [degrees] = concept_degrees(members, [threshold])
    assert degrees.tolist() == [sum(each in pair for pair in expected) for each in range(len(sets))]


@given(concept_sets)
def test_a_higher_threshold_never_adds_an_edge(sets):
    assert (np.diff(concept_degrees(members_of(sets), [1, 2, 3, 7]), axis=0) <= 0).all()


@pytest.mark.parametrize(
    ("limit", "remedy"), [("MAX_EDGES", "raise"), ("MAX_COINCIDENCES", "lower")]
)
def test_an_enormous_network_is_refused(monkeypatch, limit, remedy):
    monkeypatch.setattr(network, limit, 5)
    with pytest.raises(WikiweftError, match=f"{remedy} --t"):
        concept_network(members_of([{1}] * 4), 1)
