"""Tools' output as metrics. Output that is no valid result raises InvalidResult."""

from __future__ import annotations

from typing import Callable

from . import fio, sysbench
from .metrics import Metrics

PARSERS: dict[str, Callable[[str], Metrics]] = {"fio": fio.parse, "sysbench": sysbench.parse}
