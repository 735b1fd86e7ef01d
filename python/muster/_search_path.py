"""Lets a replica or a worker import what the script that sent it work could."""

import os
import sys


def adopt(entries: list[str]) -> None:
    """The script's own folders go first. Its packages go last, behind any of a `runtime_env`."""
    new = [entry for entry in dict.fromkeys(entries) if entry not in sys.path]
    packages = [
        each for each in new if os.path.basename(each) in ("site-packages", "dist-packages")
    ]
    sys.path[:] = [entry for entry in new if entry not in packages] + sys.path + packages
