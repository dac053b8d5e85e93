"""How one host's run differs from the published setup."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from testbed.config import stand_ins
from testbed.config.study.reading import settings
from testbed.host import workloads
from testbed.host.common import units

from .measured import Measured

# What it is, the published value or None, the value here, and whether they are the same.
_Row = tuple[str, object, object, bool]
_NOT_RUN = "not run"


def _plain(text: object) -> str:
    return re.sub(r"\((r|tm)\)|[^a-z0-9.]", "", str(text).lower())


def _named_in(published: object, here: object) -> bool:
    """`Ubuntu 18.04` is named in `Ubuntu 18.04.5 LTS`, and `1.1` is not in `1.15`."""
    words = re.findall(r"\w+(?:\.[0-9]+)*", str(published).lower())
    return all(re.search(rf"(?<![\w.]){re.escape(w)}(?!\w)", str(here).lower()) for w in words)


def _machine(setup: Mapping[str, Any], host: Mapping[str, Any]) -> Iterator[_Row]:
    hardware, system = host["hardware"], host["system"]
    layers = [
        system[key] for key in ("container", "hypervisor") if system[key] not in (None, "none")
    ]
    disks = [
        f"{place['fstype']} on {place['source']}"
        for place in host["storage"].values()
        if place.get("kind") == "folder" and place.get("fstype") and "source" in place
    ]
    for what, key, here in (
        ("architecture", "arch", hardware["arch"]),
        ("board", "board", hardware["board"] or "unknown"),
        ("processor", "cpu", hardware["cpu"] or "unknown"),
        ("storage", "storage", ", ".join(dict.fromkeys(disks)) or "the engines' own"),
        ("system", "system", system["name"]),
        ("kernel", "kernel", host["kernel"]["release"]),
    ):
        yield what, setup.get(key), here, _named_in(setup.get(key), here)
    yield (
        "CPUs",
        setup.get("cpus"),
        len(hardware["cpus"]),
        setup.get("cpus") == len(hardware["cpus"]),
    )
    # The firmware and the kernel keep some of what is fitted.
    fits = "memory" in setup and 0.9 <= hardware["memory"] / units.size_bytes(setup["memory"]) <= 1
    yield "memory", setup.get("memory"), f"{hardware['memory'] / (1 << 30):.1f}g", fits
    where = {True: "a virtual machine", False: "bare metal", None: None}[setup.get("virtual")]
    same = setup.get("virtual") == bool(layers) and system["container"] in (None, "none")
    yield "runs on", where, " in ".join(layers) or "bare metal", same


def same_version(published: object, here: str) -> bool:
    """But for the way in which Debian writes it."""
    bare = re.sub(r"^(\d+:|0\.0~|v)|[+~]d(s|fsg).*$", "", here)
    return _plain(published) in (_plain(bare), _plain(re.sub(r"-\d[^-]*$", "", bare)))


def _versions(
    setup: Mapping[str, Any], host: Mapping[str, Any], run: Mapping[str, Any]
) -> Iterator[_Row]:
    found = {
        name: proof[role]["version"]
        for proof in host["stacks"].values()
        for role, name in proof.get("components", {}).items()
        if role in ("engine", "runtime") and role in proof
    }
    tools = {name for case in run["suite"]["cases"] for name in _packages(case)}
    for image in run["images"].values():
        if image["digest"] in host.get("images", {}).values():
            found.update({k: v for k, v in image.get("packages", {}).items() if k in tools})
    published, near = setup.get("versions", {}), host.get("near_versions", ())
    for name in {**published, **found}:
        here = found.get(name, _NOT_RUN)
        consented = ", a near version, by consent" * (name in near and name in found)
        yield name, published.get(name), here + consented, same_version(published.get(name), here)


def _packages(case: Mapping[str, Any]) -> tuple[str, ...]:
    workload = workloads.WORKLOADS.get(case["workload"])
    return workload.packages if workload else ()


def _listed(values: Mapping[object, None]) -> str:
    return ", ".join(str(v).lower() if isinstance(v, bool) else str(v) for v in values)


def _parameters(suite: Mapping[str, Any], measured: Measured) -> Iterator[_Row]:
    stated: dict[str, dict[object, None]] = defaultdict(dict)
    here: dict[str, dict[object, None]] = defaultdict(dict)
    differing = set()
    for number, planned in enumerate(suite["cases"]):
        name = planned.get("experiment", planned["workload"])
        for case in [{**planned, **c.fields} for c in measured.cases(number)[0]] or [planned]:
            for key, value in settings(case).items():
                here[f"{name}: {key}"][value] = None
                if key in planned.get("stated", {}):
                    stated[f"{name}: {key}"][planned["stated"][key]] = None
                    differing.update([f"{name}: {key}"] * (planned["stated"][key] != value))
    for what, values in here.items():
        yield what, _listed(stated[what]) or None, _listed(values), what not in differing


def _method(suite: Mapping[str, Any], host: Mapping[str, Any]) -> Iterator[_Row]:
    if "scale" in suite:
        yield "scale", 1, suite["scale"], False
    for name, entry in stand_ins.of(host).items():
        yield f"stand-in ({entry['kind']})", name, stand_ins.used(entry), False
    for each in suite["study"]["differences"]:
        yield each["what"], each["published"], each["here"], False


def of(run: Mapping[str, Any], measured: Measured) -> Iterator[dict[str, Any]]:
    host, suite = measured.host, run["suite"]
    setups = suite["study"]["setups"] or [{}]
    setup = next((s for s in setups if s.get("arch") == host["hardware"]["arch"]), setups[0])
    for group, rows in (
        ("method", _method(suite, host)),
        ("machine", _machine(setup, host)),
        ("version", _versions(setup, host, run)),
        ("parameter", _parameters(suite, measured)),
    ):
        for what, published, here, same in rows:
            yield {
                **{"host": host["host"], "group": group, "what": what},
                "published": None if published is None else str(published),
                "here": str(here),
                "status": "unstated" if published is None else "same" if same else "different",
            }
