"""What the roles provision on one host: no more than its usable stacks and storage need."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from testbed.host import layout
from testbed.host.provision import volumes

from . import pins, stacks


def needs(
    usable: Sequence[Mapping[str, Any]],
    places: Mapping[str, Any],
    pinned: Mapping[str, Any],
    settings: Mapping[str, Any],
    survey: Mapping[str, Any],
) -> dict[str, Any]:
    by_name = {
        stack["components"][role]["name"]: stack["components"][role]
        for role in ("engine", "runtime")
        for stack in usable
        if stack["components"]
    }
    if settings["kvm"]:
        arch = survey["system"]["package_arch"]
        by_name["virtiofsd"] = pins.component("virtiofsd", pinned["virtiofsd"], arch)
    downloads = [part for part in by_name.values() if part["download"]]
    disks = [place["device"] for place in places.values() if "device" in place]
    tools = {volumes.FILESYSTEMS[disk["filesystem"]][0] for disk in disks}
    if any(".zst" in str(part["origin"]) for part in downloads):
        tools.add("zstd")
    kvm = settings["kvm"] or any(stack["needs_kvm"] for stack in usable)
    return {
        "download_dir": str(layout.DOWNLOADS),
        "image_dir": str(layout.IMAGES),
        "downloads": downloads,
        "components": list(by_name.values()),
        "tools": sorted(tools),
        "clients": {stack["engine"]: stack["client"] for stack in usable},
        "own_docker": by_name.get("docker", {}).get("binary"),
        "docker_runtimes": {
            layout.docker_runtime(stack["variant"]): stacks.docker_runtime(stack)
            for stack in usable
            if stack["engine"] == "docker"
        },
        "kvm": kvm,
        "boot": survey["hardware"]["raspberry_pi"] or settings["cgroups"] != "keep",
        "storage": {name: place for name, place in places.items() if "folder" in place},
    }
