"""Damaged inputs. `WIKIWEFT_FUZZ_SECONDS=180` makes the long form, which gives each parser that."""

import os
import random
import time

import pytest

from tests.fuzzing.mutations import mutated
from tests.fuzzing.parsers import PARSERS
from wikiweft.errors import WikiweftError

SECONDS = float(os.environ.get("WIKIWEFT_FUZZ_SECONDS", "0"))
FEWEST_INPUTS = 60


@pytest.mark.timeout(SECONDS + 600)
@pytest.mark.parametrize("name", PARSERS)
def test_a_damaged_input_is_read_soundly_or_refused(name, tmp_path):
    parse, inputs = PARSERS[name]
    for files in inputs:
        parse(tmp_path, files)
    generator, deadline, done = random.Random(name), time.monotonic() + SECONDS, 0
    while (done := done + 1) <= FEWEST_INPUTS or time.monotonic() < deadline:
        files = dict(generator.choice(inputs))
        damaged = generator.choice(list(files))
        files[damaged] = mutated(files[damaged], generator)
        try:
            parse(tmp_path, files)
        except WikiweftError:
            pass
        except Exception as error:
            error.add_note(f"{damaged}: {files[damaged]!r}")
            raise
