"""The Python library `requests`, which the modules of community.docker need on a host."""

from __future__ import annotations

import importlib.util
import sys

from ..common.errors import Refusal
from . import repository


def ensure(packages: str | None, check: bool) -> list[str]:
    """Install the library if this Python lacks it. Raises Refusal if that cannot be done."""
    if importlib.util.find_spec("requests"):
        return []
    if sys.prefix != "/usr":
        raise Refusal(f"{sys.executable} lacks the library `requests`; install that for it")
    return repository.open_apt(packages, check).add("install", repository.DOCKER_LIBRARY)
