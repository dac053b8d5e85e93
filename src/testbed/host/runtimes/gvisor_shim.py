"""What containerd's CRI needs to run a gVisor variant through gVisor's own shim."""

from __future__ import annotations

import re
import shlex
from pathlib import Path
from typing import Any, Mapping

from ..common import files, paths
from . import gvisor

_CAP_SYS_RESOURCE = 24


def _may_lower_oom_score() -> bool:
    found = re.search(r"^CapBnd:\s+(\w+)", files.read_text("/proc/self/status") or "", re.M)
    return bool(found and int(found[1], 16) >> _CAP_SYS_RESOURCE & 1)


def configuration(stack: Mapping[str, Any]) -> Path:
    return paths.runtime_folder(stack) / "runsc.toml"


def program(stack: Mapping[str, Any]) -> Path:
    """What containerd is to start: the shim itself, or the wrapper for it."""
    if _may_lower_oom_score():
        return gvisor.shim(stack)
    return paths.runtime_folder(stack) / gvisor.SHIM


def wrapper(stack: Mapping[str, Any]) -> dict[Path, str]:
    """A script for a host whose root cannot lower an OOM score, as in some containers.

    The shim gives up there, unless it finds itself in a user namespace. So the process that starts
    the shim is shown the id map of one. The shim keeps its score, and the mount ends with that
    process.
    """
    path = program(stack)
    if path == gvisor.shim(stack):
        return {}
    id_map = path.with_name("uid_map")
    script = (
        "#!/bin/sh\n"
        f"mount --no-mtab --bind {shlex.quote(str(id_map))} /proc/$$/uid_map\n"
        f'exec {shlex.quote(str(gvisor.shim(stack)))} "$@"\n'
    )
    return {id_map: "0 0 1\n", path: script}
