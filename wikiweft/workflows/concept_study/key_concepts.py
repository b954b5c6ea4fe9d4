"""The key concepts of every article of a snapshot."""

from collections.abc import Sequence

from wikiweft.concept.key_concepts import KeyConceptCollector, KeyConcepts
from wikiweft.concept.rankings import parts_for, rank_text
from wikiweft.store.snapshot import Snapshot
from wikiweft.store.title_list import TitleList
from wikiweft.textnet.settings import TextSettings
from wikiweft.workflows.concept_study.text_results import text_results
from wikiweft.workflows.session import Session


def key_concepts(
    session: Session, snapshot: Snapshot, settings: TextSettings, measures: Sequence[str], top: int
) -> dict[str, KeyConcepts]:
    """The best ``top`` words of each article by each measure."""
    key = {"text": settings.fingerprint(), "measures": list(measures), "top": top}
    if cached := snapshot.cached("key concepts", key):
        arrays = {name: array[:] for name, array in cached.items()}
        words = TitleList(arrays["words"])[:]
        shared = snapshot.article_count, words, arrays["articles"], arrays["ranks"]
        return {it: KeyConcepts(*shared, arrays[it], arrays[f"{it} scores"]) for it in measures}
    collector = KeyConceptCollector(snapshot.article_count, measures, top)
    for number, packed in text_results(session, snapshot, settings, rank_text, parts_for(measures)):
        collector.add(number, packed)
    found = collector.finish()
    first = found[measures[0]]
    arrays = {"words": TitleList.of(first.vocabulary).text[:]}
    arrays |= {"articles": first.articles, "ranks": first.ranks}
    for measure, concepts in found.items():
        arrays |= {measure: concepts.terms, f"{measure} scores": concepts.scores}
    snapshot.cache("key concepts", key, arrays)
    return found
