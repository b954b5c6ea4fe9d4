"""Counts a dump's links between articles with mwsql, or with mwxml and mwparserfromhell.

It runs as a script, without wikiweft. It stores nothing, which favours the peers.
"""

import bz2
import sys
from collections import defaultdict


def resolver(articles, redirects):
    def resolve(title):
        for _ in range(20):
            if title in articles or title is None:
                return title
            title = redirects.get(title)
        return None

    return resolve


def sql_links(paths):
    from mwsql import Dump

    def rows(table):
        return Dump.from_file(next(p for p in paths if p.endswith(f"-{table}.sql.gz"))).rows()

    pages = {row[0]: (row[2], row[3] == "1") for row in rows("page") if row[1] == "0"}
    articles = {id: title for id, (title, is_redirect) in pages.items() if not is_redirect}
    redirects = {pages[row[0]][0]: row[2] for row in rows("redirect") if row[0] in pages}
    resolve = resolver(set(articles.values()), redirects)
    targets = {row[0]: resolve(row[2]) for row in rows("linktarget") if row[1] == "0"}
    links = defaultdict(set)
    for source, _, target in rows("pagelinks"):
        if (title := targets.get(target)) and source in articles:
            links[articles[source]].add(title)
    return links


def xml_links(paths):
    import mwparserfromhell
    import mwxml

    def title(link):
        words = " ".join(str(link.title).partition("#")[0].replace("_", " ").split())
        return words[:1].upper() + words[1:]

    written, redirects = {}, {}
    for path in paths:
        with bz2.open(path) as file:
            for page in mwxml.Dump.from_file(file):
                if page.namespace == 0 and page.redirect:
                    redirects[page.title] = page.redirect
                elif page.namespace == 0:
                    code = mwparserfromhell.parse(next(page).text or "")
                    written[page.title] = list(map(title, code.filter_wikilinks()))
    resolve = resolver(written, redirects)
    return {source: set(map(resolve, titles)) for source, titles in written.items()}


if __name__ == "__main__":
    links = (sql_links if sys.argv[1].endswith(".sql.gz") else xml_links)(sys.argv[1:])
    print(sum(len(targets - {source, None}) for source, targets in links.items()))
