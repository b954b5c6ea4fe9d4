"""A stored snapshot as plain values, to compare with what a test expects."""

from wikiweft.store.entries import EXTRAS
from wikiweft.store.language_links import LanguageLinks


def rows_of(snapshot):
    """Each title with its targets, in the stored order."""
    titles = list(snapshot.titles)
    return {title: [titles[t] for t in snapshot.targets(n)] for n, title in enumerate(titles)}


def aliases_of(snapshot):
    targets = snapshot.titles.take(snapshot.arrays["alias_targets"][:])
    return dict(zip(snapshot.aliases, targets, strict=True))


def everything_in(snapshot):
    names = [name for name in (*EXTRAS.values(), "followed") if name in snapshot.arrays]
    return {
        "info": snapshot.info,
        "links": list(rows_of(snapshot).items()),
        "aliases": aliases_of(snapshot),
        "texts": list(snapshot.digests()),
        "languages": list(map(LanguageLinks(snapshot.arrays).of, range(snapshot.article_count))),
        **{name: snapshot.arrays[name][:].tolist() for name in names},
    }
