"""Damaging a sound input at random."""

import re

_ODD = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"'%&#,;:|<>[]{}()\\=_-.0"),
    *(b"\r\n", b"\xff", b"\xef\xbb\xbf", b"-1", b"1e9", b"99999999999999999999", b"4294967296"),
    *(b"%0A", b"%FF", b"&#10;", b"&#xD800;", b"&#0;", b"\\n", b"\\ud800", b"\\u0000", b"NULL"),
    *(letter.encode() for letter in "ßİǅé火٣²\u2028\u200e\x85\xa0\U0001f600"),
]
_TOKEN = re.compile(rb"</?\w+[^<>]{0,40}>|\w+|([^\w\s])\1*")


def mutated(content, generator):
    """A few edits, which cut, repeat and swap the input's own words, tags and lines."""
    for _ in range(generator.choice([1, 1, 2, 3, 8])):
        spans = [token.span() for token in _TOKEN.finditer(content)] or [(0, 0)]
        if generator.random() < 0.2:
            spans = [line.span() for line in re.finditer(rb".*\n?", content)]
        start, end = generator.choice(spans)
        if generator.random() < 0.1:
            start = end = generator.randint(0, len(content))
        own, other = content[start:end], content[slice(*generator.choice(spans))]
        odd = generator.choice(_ODD)
        edits = [b"", other, odd, own + odd, odd + own, own + other, own.swapcase(), own[:-1]]
        new = own * generator.choice([2, 40]) if generator.random() < 0.05 else None
        content = content[:start] + (new or generator.choice(edits)) + content[end:]
        if generator.random() < 0.01:
            content = content[:end]
    return content
