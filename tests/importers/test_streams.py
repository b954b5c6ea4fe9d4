import bz2
import gzip
import lzma
import random

import pytest
import zstandard

from wikiweft.errors import WikiweftError
from wikiweft.importers.streams import head, open_stream

CONTENT = random.Random(0).randbytes(150_000).hex().encode()
PACKERS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": zstandard.ZstdCompressor(write_checksum=True).compress,
}


def read(path, advance=None):
    with open_stream(path, advance) as stream:
        return stream.read()


@pytest.mark.parametrize("pack", [*PACKERS.values(), bytes], ids=[*PACKERS, "plain"])
def test_content_decides_the_format_and_every_member_is_read(tmp_path, pack):
    path = tmp_path / "misnamed.gz"
    path.write_bytes(pack(CONTENT) + pack(b"more"))
    steps = []
    assert read(path, steps.append) == CONTENT + b"more"
    assert sum(steps) == path.stat().st_size
    assert head(path, 10) == CONTENT[:10]


@pytest.mark.parametrize("name", PACKERS)
def test_a_truncated_archive_is_named(tmp_path, name):
    path = tmp_path / "dump"
    path.write_bytes(PACKERS[name](CONTENT)[:-3])
    with pytest.raises(WikiweftError, match="dump is cut short"):
        read(path)


@pytest.mark.parametrize("name", PACKERS)
def test_a_corrupt_archive_is_named(tmp_path, name):
    packed = bytearray(PACKERS[name](CONTENT))
    packed[5000:5020] = bytes(20)
    path = tmp_path / "dump"
    path.write_bytes(packed)
    with pytest.raises(WikiweftError, match="dump is corrupt"):
        read(path)


@pytest.mark.parametrize("name", PACKERS)
def test_a_damaged_later_member_is_not_taken_for_the_end(tmp_path, name):
    member = PACKERS[name](CONTENT)
    path = tmp_path / "dump"
    path.write_bytes(member + b"?" + member)
    with pytest.raises(WikiweftError, match="dump is corrupt"):
        read(path)


def test_files_that_cannot_be_opened(tmp_path):
    with pytest.raises(WikiweftError, match=r"Cannot read .*absent: No such file"):
        head(tmp_path / "absent")
    (tmp_path / "history").write_bytes(b"7z\xbc\xaf\x27\x1c\0\4")
    with pytest.raises(WikiweftError, match="7z archive; unpack it"):
        head(tmp_path / "history")
