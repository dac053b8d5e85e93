"""What old releases lack. It is judged by a pin's version, so it covers a user's pins too."""

from __future__ import annotations

from testbed.host.engines import ENGINES
from testbed.host.engines.base import major_minor
from testbed.host.model import Pin
from testbed.host.runtimes import FAMILIES


def lacking_flags(name: str, pin: Pin) -> list[str]:
    """The flags that the pinned release of the runtime `name` does not know."""
    newer = [flag for family in FAMILIES for flag in family.unknown_flags(name, pin.get("version"))]
    return [*pin.get("lacks", ()), *newer]


def needs_cgroups_v1(name: str, pin: Pin) -> bool:
    """Whether the pinned release of the component `name` cannot run on cgroups v2."""
    version = pin.get("version")
    if pin.get("cgroups") == "v1":
        return True
    if any(family.needs_cgroups_v1(name, version) for family in FAMILIES):
        return True
    release = major_minor(version)
    engines = [engine for engine in ENGINES.values() if engine.component == name]
    return bool(release) and any(release < engine.cgroups_v2_since for engine in engines)
