"""What old releases lack, told from a pin's version, so that a supplied one is handled too."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

# The first release of gVisor that has each. Before it, gVisor behaved as with that flag off.
_GVISOR_FLAGS = {"overlay2": (20221205,), "directfs": (20230306,)}
# By component, the first release that runs on cgroups v2.
_CGROUPS_V2 = {"runsc": (20211129,), "docker": (20, 10)}
# The first release of gVisor that runs on aarch64 with addresses of less than 48 bits.
GVISOR_NARROW_ADDRESSES = 20260316


def _release(name: str, pin: Mapping[str, Any]) -> tuple[int, ...]:
    version = pin.get("version") or ""
    if name == "runsc":
        date = re.search(r"20\d\d-?\d\d-?\d\d", version)
        return (int(date[0].replace("-", "")),) if date else ()
    numbers = re.match(r"v?(\d+)\.(\d+)", version)
    return tuple(map(int, numbers.groups())) if numbers else ()


def lacking_flags(name: str, pin: Mapping[str, Any]) -> list[str]:
    release = _release(name, pin) if name == "runsc" else ()
    newer = [flag for flag, first in _GVISOR_FLAGS.items() if () < release < first]
    return [*pin.get("lacks", ()), *newer]


def needs_wide_addresses(gvisor: Mapping[str, Any]) -> bool:
    return () < _release("runsc", gvisor) < (GVISOR_NARROW_ADDRESSES,)


def containerd_obstacle(engine: Mapping[str, Any], system: Mapping[str, Any]) -> str | None:
    """containerd takes a shim by its path, and speaks version 1 of the CRI, from 1.6 on."""
    release = _release("containerd", engine)
    # The pin set `distribution` names no version.
    if not release and engine["package"] and (system["id"], system["version"]) == ("debian", "11"):
        release = (1, 4)
    if not () < release < (1, 6):
        return None
    return (
        f"containerd {release[0]}.{release[1]} is too old, as the testbed needs 1.6 or later; "
        "use testbed_pins: upstream, or docker or podman stacks"
    )


def needs_cgroups_v1(name: str, pin: Mapping[str, Any]) -> bool:
    return pin.get("cgroups") == "v1" or () < _release(name, pin) < _CGROUPS_V2.get(name, ())
