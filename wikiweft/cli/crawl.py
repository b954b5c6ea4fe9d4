"""The crawl command, and the options that other commands share with it."""

from typing import Annotated

from typer import Argument, Option

from wikiweft.cli.command import command

Seeds = Annotated[list[str], Argument(metavar="SEED", help="Article titles or URLs.")]
Name = Annotated[
    str | None, Option("--name", metavar="NAME", help="The snapshot's; by default from the seeds.")
]
Wiki = Annotated[
    str | None,
    Option(
        metavar="CODE|URL",
        help="A Wikipedia edition, or any MediaWiki. By default a seed URL's wiki, or else en.",
    ),
]
Source = Annotated[
    str | None, Option("--from", metavar="SNAPSHOT", help="Walk this snapshot, not a live wiki.")
]
Links = Annotated[int, Option(metavar="N", help="How many links to follow from each article.")]
Depth = Annotated[int, Option(metavar="N", help="How many steps to go from the seeds.")]
AsOf = Annotated[
    str | None, Option(metavar="DATE", help="Read the wiki as it stood when this day began (UTC).")
]
Offline = Annotated[bool, Option("--offline", help="Use only pages fetched before.")]
Refresh = Annotated[bool, Option("--refresh", help="Fetch every page anew.")]
Replace = Annotated[bool, Option("--replace", help="Overwrite a snapshot of the same name.")]
Contact = Annotated[
    str | None,
    Option(
        metavar="EMAIL|URL",
        envvar="WIKIWEFT_CONTACT",
        help="How the wiki's operators can reach you. Wikimedia requires it.",
    ),
]


@command(workers=True)
def crawl(
    seeds: Seeds,
    name: Name = None,
    wiki: Wiki = None,
    source: Source = None,
    links: Links = 20,
    depth: Depth = 2,
    as_of: AsOf = None,
    offline: Offline = False,
    refresh: Refresh = False,
    replace: Replace = False,
    contact: Contact = None,
) -> None:
    """Collect the articles around some seeds, with their text and links, as a snapshot.

    With several wikis, as in --wiki en,fr,de, the seeds are followed into each edition.

    Example: wikiweft crawl "Programming language" --contact you@example.org
    """
