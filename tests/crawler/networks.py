"""Snapshots as plain values, to compare."""


def network(snapshot, *, followed=False):
    """Each article's targets, in order; or only those that the crawl followed."""
    indptr, indices = snapshot.arrays["indptr"][:], snapshot.arrays["indices"][:]
    kept = snapshot.arrays["followed"][:] if followed else [True] * len(indices)
    titles = list(snapshot.titles)
    return {
        title: [titles[indices[at]] for at in range(indptr[row], indptr[row + 1]) if kept[at]]
        for row, title in enumerate(titles)
    }


def texts(snapshot):
    return {title: snapshot.article(row).text for row, title in enumerate(snapshot.titles)}
