"""Keeps released Python names working after a move or a rename. `table` lists them.

This is for other people's programs. The project uses only today's names, so hosts do not need it.
"""

import sys

from . import table
from .finder import Finder


def install() -> None:
    sys.meta_path.insert(0, Finder(table.MODULES, table.EMPTIED_PACKAGES, table.NAMES))
