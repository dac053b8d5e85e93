"""The storage that an inventory declares, set against what the host really has."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from testbed.host import layout, units
from testbed.host.errors import Refusal
from testbed.host.storage import HEADROOM
from testbed.host.workloads import WORKLOADS

from .source import Node

STORAGES = ("rootfs", "disk", "nvme", "microsd", "tmpfs", "container-tmpfs")
# In a suite: whatever the inventory declares for each host.
OWN = "own"

_FOLDERS = ("disk", "nvme", "microsd")
_DISK_NAMES = {"nvme": "nvme", "microsd": "mmcblk"}
_NOT_DISKS = ("tmpfs", "ramfs", "overlay", "devtmpfs", "proc", "sysfs", "squashfs")


def _path(value: object) -> str:
    if not re.fullmatch(r"/[^:,\n\0]*", str(value)):
        raise ValueError(f"{value!r} is not an absolute path without ':' or ','")
    if str(value).startswith("/dev/"):
        raise ValueError(f"{value!r} is a device; mount it, and give the folder where it is")
    return str(value)


def declared(setting: Node) -> dict[str, dict[str, Any]]:
    """`testbed_storage`, checked."""
    found: dict[str, dict[str, Any]] = {}
    for name, node in setting.fields((*_FOLDERS, "tmpfs"), "storage").items():
        key, reader = ("size", units.size_bytes) if name == "tmpfs" else ("path", _path)
        fields = node.fields([key])
        if key not in fields:
            raise node.error(f"the key {key!r} is missing")
        found[name] = {key: fields[key].read(reader)}
    return found


def own(declarations: Mapping[str, Any]) -> list[str]:
    return [name for name in declarations if name in _FOLDERS] or ["disk"]


def paths(declarations: Mapping[str, Any]) -> dict[str, str]:
    """The places for the survey to look at."""
    given = {name: entry["path"] for name, entry in declarations.items() if "path" in entry}
    return {"disk": str(layout.STATE), "tmpfs": str(layout.TMPFS), **given}


def resolve(
    name: str, declarations: Mapping[str, Any], survey: Mapping[str, Any]
) -> dict[str, Any]:
    """A storage of the plan. It has `skip` if the host lacks it; a wrong one raises Refusal."""
    if name in ("rootfs", "container-tmpfs"):
        return {"kind": name}
    if name == "tmpfs":
        return _tmpfs(declarations.get(name, {}).get("size"), survey)
    if name not in survey["places"]:
        remedy = f"declare its path under testbed_storage.{name} in the inventory"
        return {"kind": "folder", "skip": f"this host has no storage {name}; {remedy}"}
    place = survey["places"][name]
    problem = _folder_problem(name, place, name in declarations)
    if problem and name in declarations:
        raise Refusal(f"testbed_storage.{name}.path: {problem}")
    if problem:
        return {"kind": "folder", "skip": f"{problem}, as testbed_storage.disk.path"}
    facts = {key: place[key] for key in ("fstype", "source", "options", "disks", "free")}
    folder = f"{place['path'].rstrip('/')}/{layout.DATA_FOLDER}"
    return {"kind": "folder", "folder": folder, **facts}


def _folder_problem(name: str, place: Mapping[str, Any], is_declared: bool) -> str | None:
    path, disks = place["path"], place["disks"]
    if is_declared and not place["exists"]:
        return f"there is no folder {path}; mount the disk there, or mend the path"
    if place["fstype"] in _NOT_DISKS:
        return f"{path} is on {place['fstype']}, which is no disk; give a folder on a disk"
    prefix = _DISK_NAMES.get(name)
    if prefix and not (disks and all(disk.startswith(prefix) for disk in disks)):
        return (
            f"{path} is on {', '.join(disks) or place['source']}, which is no {name} device; "
            "mount the right disk there, or declare the folder as `disk`"
        )
    return None


def _tmpfs(size: int | None, survey: Mapping[str, Any]) -> dict[str, Any]:
    memory, place = survey["hardware"]["memory"], survey["places"]["tmpfs"]
    if size and size > 0.8 * memory:
        raise Refusal(
            f"testbed_storage.tmpfs.size: {units.mebibytes(size)} is more than 80% of the host's "
            f"{units.mebibytes(memory)} of memory; lower it"
        )
    kibibytes = max((size or memory // 2) >> 20, 1) << 10
    mounted = place["source"] == "testbed" and f"size={kibibytes}k" in place["options"].split(",")
    return {
        "kind": "tmpfs",
        "folder": place["path"],
        "fstype": "tmpfs",
        "source": "testbed",
        "free": kibibytes << 10,
        "mounted": mounted,
    }


def obstacle(
    case: Mapping[str, Any], storage: Mapping[str, Any], survey: Mapping[str, Any]
) -> str | None:
    """Why no stack can run this case on this storage."""
    if "skip" in storage:
        return str(storage["skip"])
    needed = WORKLOADS[case["workload"]].file_size(case["params"]) + HEADROOM
    room = storage.get("free", needed)
    if storage["kind"].endswith("tmpfs") and case["params"].get("direct"):
        return "a tmpfs has no device for direct I/O; set direct: false for it"
    if storage["kind"] == "container-tmpfs":
        limit = case["resources"].get("memory")
        room = min(survey["hardware"]["memory"] // 2, units.size_bytes(limit) if limit else needed)
    if needed > room:
        return (
            f"{case['storage']} has room for {units.mebibytes(room)}, and the case needs "
            f"{units.mebibytes(needed)}; lower size, or make room"
        )
    return None
