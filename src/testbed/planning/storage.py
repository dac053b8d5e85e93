"""The storage that an inventory declares, set against what the host really has."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from testbed.config.source import Node, matching, text
from testbed.config.storage_names import OWN
from testbed.host import workloads
from testbed.host.common import paths, units
from testbed.host.common.errors import Refusal
from testbed.host.linux.disks import DEVICE_NAMES
from testbed.host.provision import volumes
from testbed.host.workloads.base import one_of
from testbed.host.workloads.data_files import HEADROOM, READ_ONLY_REMEDY

_FOLDERS = ("disk", "nvme", "microsd")
_NOT_DISKS = ("tmpfs", "ramfs", "overlay", "devtmpfs", "proc", "sysfs", "squashfs")


def _path(value: object) -> str:
    if not re.fullmatch(r"/[^:,\n\0]*", str(value)):
        raise ValueError(f"{value!r} is not an absolute path without ':' or ','")
    if str(value).startswith("/dev/"):
        raise ValueError(
            f"{value!r} is a device; give a folder on it, or name it by `serial` or `id`"
        )
    return str(value)


def _id(value: object) -> str:
    name = text(value).removeprefix("/dev/disk/by-id/")
    if "/" in name or not name.strip("."):
        raise ValueError(f"{value!r} is not a name under /dev/disk/by-id; kernel names change")
    return name


_PLACES = {"path": _path, "id": _id, "serial": matching(r"\S(.*\S)?", "a serial number")}
_DEVICE_OPTIONS = {
    "filesystem": one_of(*volumes.FILESYSTEMS),
    "format": units.switch,
    "wipe": lambda value: matching(r"data-[0-9a-f]{12}", _WIPE)(str(value)),
    "precondition": units.switch,
}
_WIPE = "the name of the data to destroy; leave it out, and preflight tells that name"


def declared(setting: Node) -> dict[str, dict[str, Any]]:
    """`testbed_storage`, checked."""
    found: dict[str, dict[str, Any]] = {}
    for name, node in setting.fields((*_FOLDERS, "tmpfs"), "storage").items():
        if name == "tmpfs":
            found[name] = {k: v.read(units.size_bytes) for k, v in node.fields(["size"]).items()}
        else:
            found[name] = _on_disk(node)
    return found


def _on_disk(node: Node) -> dict[str, Any]:
    readers: dict[str, Any] = {
        **_PLACES,
        **_DEVICE_OPTIONS,
        "trim": units.switch,
        "system_disk": units.switch,
    }
    fields = node.fields(readers)
    if len(fields.keys() & _PLACES.keys()) != 1:
        raise node.error("give one of `path` (a folder), `serial` or `id` (a whole disk)")
    entry = {key: field.read(readers[key]) for key, field in fields.items()}
    if "path" not in entry:
        return {"filesystem": "ext4", "format": False, **entry}
    for key in sorted(fields.keys() & _DEVICE_OPTIONS.keys()):
        raise fields[key].error("this is for a whole disk, named by `serial` or `id`")
    return entry


def own(declarations: Mapping[str, Any]) -> list[str]:
    return [name for name in declarations if name in _FOLDERS] or ["disk"]


def _used(settings: Mapping[str, Any]) -> set[str]:
    suite = settings["suite"]
    named = {case["storage"] for case in suite["cases"]}
    named.update(name for entry in suite.get("stand_ins", {}).values() for name in entry["use"])
    return {*named, *(own(settings["storage"]) if OWN in named else ())}


def to_survey(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The folders and the disks for the survey to look at."""
    used = {name: entry for name, entry in settings["storage"].items() if name in _used(settings)}
    folders = {name: entry["path"] for name, entry in used.items() if "path" in entry}
    return {
        "paths": {"disk": str(paths.STATE), "tmpfs": str(paths.TMPFS), **folders},
        "devices": {name: entry for name, entry in used.items() if "filesystem" in entry},
    }


def resolve(
    name: str, declarations: Mapping[str, Any], survey: Mapping[str, Any]
) -> dict[str, Any]:
    """A storage of the plan. It has `skip` if the host lacks it; a wrong one raises Refusal."""
    if name in ("rootfs", "container-tmpfs"):
        return {"kind": name}
    if name == "tmpfs":
        return _tmpfs(declarations.get(name, {}).get("size"), survey)
    entry = declarations.get(name, {})
    conditioning = {key: True for key in ("trim", "precondition") if entry.get(key)}
    if name in survey["devices"]:
        return {**_device(name, entry, survey["devices"][name]), **conditioning}
    if conditioning and survey["system"]["shares_kernel"]:
        raise Refusal(f"testbed_storage.{name}.trim: a container's disk is not ours; remove it")
    if name not in survey["places"]:
        remedy = f"declare it under testbed_storage.{name} in the inventory"
        return {"kind": "folder", "skip": f"this host has no storage {name}; {remedy}"}
    place = survey["places"][name]
    problem = _folder_problem(name, place, entry)
    if problem and name in declarations:
        raise Refusal(f"testbed_storage.{name}.path: {problem}")
    if problem:
        return {"kind": "folder", "skip": f"{problem}, as testbed_storage.disk.path"}
    _check_discard(name, entry, place, place["source"])
    facts = {key: place[key] for key in ("fstype", "source", "options", "disks", "free")}
    facts.update(_hardware(place))
    folder = f"{place['path'].rstrip('/')}/{paths.DATA_FOLDER}"
    return {"kind": "folder", "folder": folder, **facts, **conditioning}


def _hardware(found: Mapping[str, Any]) -> dict[str, Any]:
    return {key: found[key] for key in ("sector", "drives") if key in found}


def _check_discard(
    name: str, entry: Mapping[str, Any], found: Mapping[str, Any], device: str
) -> None:
    if entry.get("trim") and not found.get("discard", True):
        raise Refusal(
            f"testbed_storage.{name}.trim: {device} takes no discards, which is usual behind USB "
            "bridges and RAID controllers; remove `trim`, or attach the disk directly"
        )


def _device(name: str, entry: Mapping[str, Any], found: Mapping[str, Any]) -> dict[str, Any]:
    if "refusal" in found:
        raise Refusal(f"testbed_storage.{name}: {found['refusal']}")
    if found.get("read_only"):
        raise Refusal(f"testbed_storage.{name}: {found['device']} is read-only; {READ_ONLY_REMEDY}")
    _check_discard(name, entry, found, found["device"])
    return {
        **_hardware(found),
        "kind": "folder",
        "name": name,
        "folder": str(paths.mount_point(name) / paths.DATA_FOLDER),
        "device": entry,
        "action": found["action"],
        "source": found["device"],
        "fstype": entry["filesystem"],
        "free": found["size"],
    }


def _folder_problem(name: str, place: Mapping[str, Any], entry: Mapping[str, Any]) -> str | None:
    path, disks = place["path"], place["disks"]
    if entry and not place["exists"]:
        return f"there is no folder {path}; mount the disk there, or mend the path"
    if place["unmounted"]:
        return f"{place['unmounted']} is in /etc/fstab, but is not mounted; mount it"
    if place["fstype"] in _NOT_DISKS:
        return f"{path} is on {place['fstype']}, which is no disk; give a folder on a disk"
    if place["fstype"] == "zfs":
        return (
            f"{path} is on ZFS, whose cache and compression hide the device from the file "
            "workloads; give a folder on ext4, xfs or btrfs"
        )
    if place.get("read_only"):
        return f"{path} is read-only; {READ_ONLY_REMEDY}, or give another folder"
    prefix = DEVICE_NAMES.get(name)
    if prefix and not (disks and all(disk.startswith(prefix) for disk in disks)):
        return (
            f"{path} is on {', '.join(disks) or place['source']}, which is no {name} device; "
            "mount the right disk there, or declare the folder as `disk`"
        )
    # A Pi's card usually is its system disk. Elsewhere, this is what a missing mount looks like.
    if entry and name != "microsd" and place["on_system"] and not entry.get("system_disk"):
        return (
            f"{path} is on the system's own filesystem; mount the disk there, or add "
            "`system_disk: true` if you mean to measure that"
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
    return {
        "kind": "tmpfs",
        "folder": place["path"],
        "fstype": "tmpfs",
        "source": "testbed",
        "free": kibibytes << 10,
    }


def obstacle(
    case: Mapping[str, Any], storage: Mapping[str, Any], survey: Mapping[str, Any]
) -> str | None:
    """Why no stack can run this case on this storage."""
    if "skip" in storage:
        return str(storage["skip"])
    needed = workloads.of(case).file_size(case["params"]) + HEADROOM
    room = storage.get("free", needed)
    if storage["kind"].endswith("tmpfs") and case["params"].get("direct"):
        return "a tmpfs has no device for direct I/O; set direct: false for it"
    params, sector = case["params"], storage.get("sector", 512)
    direct = "own" not in case and params.get("direct") and "bs" in params
    if direct and units.size_bytes(params["bs"]) % sector:
        return (
            f"{case['storage']} has sectors of {sector} bytes; for direct I/O, make bs a multiple "
            "of that"
        )
    if storage["kind"] == "container-tmpfs":
        limit = case["resources"].get("memory")
        room = min(survey["hardware"]["memory"] // 2, units.size_bytes(limit) if limit else needed)
    if needed > room:
        return (
            f"{case['storage']} has room for {units.mebibytes(room)}, and the case needs "
            f"{units.mebibytes(needed)}; lower size, or make room"
        )
    return None
