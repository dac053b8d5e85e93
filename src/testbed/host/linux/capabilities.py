"""The capabilities that root has on this host. In a container it may lack some."""

from __future__ import annotations

import re

from ..common.files import read_text

_CAP_SYS_RESOURCE = 1 << 24


def may_exceed_limits() -> bool:
    """Whether root may raise a hard limit and lower an OOM score. It may, unless known not to."""
    found = re.search(r"^CapBnd:\s*(\w+)", read_text("/proc/self/status") or "", re.M)
    return not found or bool(int(found[1], 16) & _CAP_SYS_RESOURCE)
