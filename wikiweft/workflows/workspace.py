"""The Python face of every command."""

from wikiweft.workflows import crawl, exporting, graphs, importing, sample, snapshots
from wikiweft.workflows.concept_study import concepts, evaluate, keywords
from wikiweft.workflows.matching import coverage
from wikiweft.workflows.ranks import distance, rank, track
from wikiweft.workflows.reduction import friends, reduce, sensitivity
from wikiweft.workflows.session import Session
from wikiweft.workflows.studies import demo, run
from wikiweft.workflows.suggestions import suggest


class Workspace(Session):
    """One workspace file. Each method is the command of that name, and returns its rows."""

    demo = demo.demo
    study = evaluate.study
    run = run.run

    crawl = crawl.crawl
    import_files = importing.import_files
    sample = sample.sample
    export = exporting.export
    links = snapshots.links
    remove = snapshots.remove
    snapshots = snapshots.snapshots
    coverage = coverage.coverage

    keywords = keywords.keywords
    concepts = concepts.concepts
    evaluate = evaluate.evaluate
    suggest = suggest.suggest

    rank = rank.rank
    track = track.track
    distance = distance.distance
    reduce = reduce.reduce
    friends = friends.friends
    sensitivity = sensitivity.sensitivity

    titles = graphs.titles
    to_scipy = graphs.to_scipy
    to_networkx = graphs.to_networkx
