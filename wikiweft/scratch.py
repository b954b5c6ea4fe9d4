"""Names for temporary files and folders, and clearing those that a killed command left."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

_NAME = re.compile(r"\.wikiweft-(\d{1,9})\.")


def scratch_prefix(folder: Path) -> str:
    """How this process's temporary names in ``folder`` must begin."""
    for path in folder.glob(".wikiweft-*"):
        if (owner := _NAME.match(path.name)) and not _is_running(int(owner[1])):
            with suppress(OSError):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
    return f".wikiweft-{os.getpid()}."


def _is_running(process: int) -> bool:
    from psutil import pid_exists

    return pid_exists(process)
