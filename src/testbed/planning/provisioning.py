"""What the roles provision on one host: no more than its usable stacks and storage need."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from testbed.config import pins, variants
from testbed.host import workloads
from testbed.host.common import paths
from testbed.host.engines import ENGINES
from testbed.host.provision import volumes
from testbed.host.runtimes.vm import guest
from testbed.host.workloads import served

from . import stacks

# By a part of an archive's name, the package that tar needs for it.
_UNPACKERS = {".zst": "zstd", ".tzst": "zstd", ".bz2": "bzip2", ".tbz": "bzip2", ".xz": "xz-utils"}


def _unpackers(download: Mapping[str, Any]) -> list[str]:
    return [tool for suffix, tool in _UNPACKERS.items() if suffix in str(download["origin"])]


def _client(stack: Mapping[str, Any]) -> dict[str, Any]:
    engine = ENGINES[stack["engine"]]
    return {"argv": stack["client"], "needs": [n for n in (engine.component, engine.loader) if n]}


def uses_native(case: Mapping[str, Any]) -> bool:
    """Whether it needs the image unpacked: for its client, or for the names of system calls."""
    workload = workloads.of(case)
    return workload.traces or workload.client(case["params"]) == served.ON_HOST


def _tools(case: Mapping[str, Any], system: Mapping[str, Any]) -> list[str]:
    workload = workloads.of(case)
    client = workload.client(case["params"])
    perf = "linux-tools-generic" if system["id"] == "ubuntu" else "linux-perf"
    return [
        *["iproute2"] * bool(client),
        *["iptables", "procps"] * served.is_peer(client),
        *[perf] * (case["profile"] or workload.traces),
    ]


def needs(
    usable: Sequence[Mapping[str, Any]],
    cases: Sequence[Mapping[str, Any]],
    places: Mapping[str, Any],
    pinned: Mapping[str, Any],
    settings: Mapping[str, Any],
    survey: Mapping[str, Any],
) -> dict[str, Any]:
    by_name = {
        stack["components"][role]["name"]: stack["components"][role]
        for role in ("engine", "loader", "runtime", *variants.GUEST_FILES)
        for stack in usable
        if role in stack["components"]
    }
    if settings["kvm"]:
        arch = survey["system"]["package_arch"]
        by_name["virtiofsd"] = pins.component("virtiofsd", pinned["virtiofsd"], arch)
    downloads = [part for part in by_name.values() if part["download"]]
    disks = [place["device"] for place in places.values() if "device" in place]
    tools = {volumes.FILESYSTEMS[disk["filesystem"]][0] for disk in disks}
    tools.update(tool for stack in usable for tool in ENGINES[stack["engine"]].tools)
    tools.update(tool for case in cases for tool in _tools(case, survey["system"]))
    if any(stack["guest"] for stack in usable):
        tools.add("iproute2")
    if any(map(guest.takes_disk, usable)):
        tools.add("e2fsprogs")
    tools.update(tool for part in downloads for tool in _unpackers(part))
    # Only on a Pi that lacks vcgencmd. A bundle may have been made on another machine.
    board_package = (survey.get("board") or {}).get("package")
    if board_package and not settings.get("bundle"):
        tools.add(board_package)
    images = [paths.STANDARD_IMAGE, *(case["image"] for case in cases)]
    kvm = settings["kvm"] or any(stack["needs_kvm"] for stack in usable)
    return {
        "download_dir": str(paths.DOWNLOADS),
        "image_dir": str(paths.IMAGES),
        "images": list(dict.fromkeys(images)) if usable else [],
        "downloads": downloads,
        "components": list(by_name.values()),
        "tools": sorted(tools),
        "clients": {stack["engine"]: _client(stack) for stack in usable},
        "daemons": [
            stacks_of
            for name in ("containerd", "crio")
            if (stacks_of := [s for s in usable if ENGINES[s["engine"]].component == name])
        ],
        "own_docker": by_name.get("docker", {}).get("binary"),
        "docker_runtimes": {
            paths.runtime_name(stack["variant"]): stacks.docker_runtime(stack)
            for stack in usable
            if stack["engine"] == "docker"
        },
        "kvm": kvm,
        "boot": survey["hardware"]["raspberry_pi"] or settings["cgroups"] != "keep",
        "storage": {name: place for name, place in places.items() if "folder" in place},
    }
