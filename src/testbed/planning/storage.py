"""Checks `testbed_storage`, and resolves each storage against what the survey found."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Mapping
from typing import Literal, cast

from testbed.config.source import Node, matching, text
from testbed.config.storage_names import OWN, is_custom
from testbed.host import workloads
from testbed.host.common import paths, units
from testbed.host.common.errors import Refusal
from testbed.host.common.names import unknown
from testbed.host.linux.disks import DEVICE_NAMES
from testbed.host.model import (
    Case,
    DeviceFacts,
    DiskDeclaration,
    DiskStorage,
    FolderDeclaration,
    FolderStorage,
    MissingStorage,
    RefusedDisk,
    Settings,
    Storage,
    StorageDeclaration,
    Survey,
    SurveyedDisk,
    SurveyedPath,
    SurveyRequest,
    TmpfsDeclaration,
    TmpfsStorage,
    block_storage_of,
    disk_declaration_of,
    disk_of,
    folder_declaration_of,
    host_storage_of,
    missing_storage_of,
)
from testbed.host.provision import volumes
from testbed.host.workloads.base import one_of
from testbed.host.workloads.data_files import HEADROOM, READ_ONLY_REMEDY

from . import purposes

_FOLDERS = ("disk", "nvme", "microsd")
_IN_SANDBOX: tuple[Literal["rootfs", "container-tmpfs"], ...] = ("rootfs", "container-tmpfs")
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


_LOCATORS = {"path": _path, "id": _id, "serial": matching(r"\S(.*\S)?", "a serial number")}
_DEVICE_OPTIONS: Mapping[str, Callable[[object], str | bool]] = {
    "filesystem": one_of(*volumes.FILESYSTEMS),
    "format": units.switch,
    "wipe": lambda value: matching(r"data-[0-9a-f]{12}", _WIPE)(str(value)),
    "precondition": units.switch,
}
_WIPE = "the name of the data to destroy; leave it out, and preflight prints that name"


def declared(setting: Node) -> dict[str, StorageDeclaration]:
    """Check `testbed_storage`, and return its entries by storage name."""
    found: dict[str, StorageDeclaration] = {}
    for name, node in setting.named(str).items():
        if name not in (*_FOLDERS, "tmpfs"):
            _check_custom_name(name, node)
        found[name] = _in_memory(node) if name == "tmpfs" else _on_disk(name, node)
    return found


def _check_custom_name(name: str, node: Node) -> None:
    if not (isinstance(node.value, Mapping) and "kind" in node.value):
        raise node.error(
            f"{unknown('storage', name, (*_FOLDERS, 'tmpfs'))}; a disk under a name of your own "
            "needs a `kind`, such as `kind: nvme`"
        )
    if not is_custom(name):
        raise node.error(
            f"{name!r} cannot name a disk; use up to 32 lower-case letters, digits, - and _, "
            "beginning with a letter, other than `rootfs`, `own` or a name that ends in `tmpfs`"
        )


def _in_memory(node: Node) -> TmpfsDeclaration:
    fields = node.fields(["size"])
    return {"size": fields["size"].read(units.size_bytes)} if "size" in fields else {}


def _on_disk(name: str, node: Node) -> FolderDeclaration | DiskDeclaration:
    readers: dict[str, Callable[[object], str | bool]] = {
        **_LOCATORS,
        **_DEVICE_OPTIONS,
        "kind": one_of(*_FOLDERS),
        "trim": units.switch,
        "system_disk": units.switch,
    }
    fields = node.fields(readers)
    if len(fields.keys() & _LOCATORS.keys()) != 1:
        raise node.error("give one of `path` (a folder), `serial` or `id` (a whole disk)")
    entry = {key: field.read(readers[key]) for key, field in fields.items()}
    if name in _FOLDERS and entry.pop("kind", name) != name:
        raise fields["kind"].error(f"the name {name} is a kind already; remove this, or rename it")
    if "path" not in entry:
        return cast(DiskDeclaration, {"filesystem": "ext4", "format": False, **entry})
    misplaced = fields.keys() & _DEVICE_OPTIONS.keys()
    if misplaced:
        raise fields[min(misplaced)].error("this is for a whole disk, named by `serial` or `id`")
    return cast(FolderDeclaration, entry)


def own(declarations: Mapping[str, StorageDeclaration]) -> list[str]:
    """The storages that `storage: own` stands for: all declared on a disk, or else `disk`."""
    return [name for name in declarations if name != "tmpfs"] or ["disk"]


def _used(settings: Settings) -> set[str | None]:
    if not purposes.has_suite(settings):
        return set(settings["storage"])
    suite = settings["suite"]
    named = {case["storage"] for case in suite["cases"]}
    named.update(name for entry in suite.get("stand_ins", {}).values() for name in entry["use"])
    if OWN in named:
        named.update(own(settings["storage"]))
    return named


def to_survey(settings: Settings) -> SurveyRequest:
    """The folders and disks that the survey has to inspect: those that the suite may use."""
    request: SurveyRequest = {
        "paths": {"disk": str(paths.STATE), "tmpfs": str(paths.TMPFS)},
        "devices": {},
    }
    used = _used(settings)
    for name, entry in settings["storage"].items():
        if name not in used:
            continue
        if folder := folder_declaration_of(entry):
            request["paths"][name] = folder["path"]
        elif disk := disk_declaration_of(entry):
            request["devices"][name] = disk
    return request


def resolve(name: str, declarations: Mapping[str, StorageDeclaration], survey: Survey) -> Storage:
    """Resolve a storage name for one host's plan.

    Storage that the host lacks gets a skip reason. A wrong declaration raises a Refusal.
    """
    if name in _IN_SANDBOX:
        return {"kind": name}
    entry = declarations.get(name, TmpfsDeclaration())
    if name == "tmpfs":
        return _tmpfs(entry["size"] if "size" in entry else None, survey)  # noqa: SIM401
    if disk := disk_declaration_of(entry):
        return _disk(name, disk, survey["devices"][name])
    return _folder(name, folder_declaration_of(entry), survey)


def check_distinct(
    storages: Mapping[str, Storage], declarations: Mapping[str, StorageDeclaration]
) -> None:
    """Raise a Refusal if two declared names stand for one device.

    Two folders under the built-in names may share a filesystem, as `disk` and `microsd` do on a Pi.
    """
    on_disks = {
        name: found
        for name, each in storages.items()
        if name in declarations and (found := block_storage_of(each))
    }
    for (first, one), (second, other) in itertools.combinations(on_disks.items(), 2):
        exclusive = disk_of(one) or disk_of(other) or is_custom(first) or is_custom(second)
        if exclusive and one["source"] == other["source"]:
            raise Refusal(
                f"testbed_storage: {first} and {second} name the same disk, {one['source']}; "
                "declare it once"
            )


def _folder(
    name: str, entry: FolderDeclaration | None, survey: Survey
) -> FolderStorage | MissingStorage:
    """Without a declaration, only `disk` exists: it is the testbed's own state folder."""
    if entry and entry.get("trim") and survey["system"]["shares_kernel"]:
        raise Refusal(
            f"testbed_storage.{name}.trim: a container's disk belongs to its host; remove it"
        )
    if name not in survey["places"]:
        remedy = f"declare it under testbed_storage.{name} in the inventory"
        return {"kind": "folder", "skip": f"this host has no storage {name}; {remedy}"}
    found = survey["places"][name]
    problem = _folder_problem(name, found, entry)
    if problem and entry:
        raise Refusal(f"testbed_storage.{name}.path: {problem}")
    if problem:
        return {"kind": "folder", "skip": f"{problem}, as testbed_storage.disk.path"}
    storage: FolderStorage = {
        "kind": "folder",
        "folder": f"{found['path'].rstrip('/')}/{paths.DATA_FOLDER}",
        "fstype": found["fstype"],
        "source": found["source"],
        "options": found["options"],
        "disks": found["disks"],
        "free": found["free"],
    }
    _add_hardware(storage, found)
    if entry and entry.get("trim"):
        _check_discard(name, found, found["source"])
        storage["trim"] = True
    return storage


def _add_hardware(storage: FolderStorage | DiskStorage, found: SurveyedPath | SurveyedDisk) -> None:
    if "sector" in found:
        storage["sector"] = found["sector"]
    if "drives" in found:
        storage["drives"] = found["drives"]


def _check_discard(name: str, found: DeviceFacts, device: str) -> None:
    if not found.get("discard", True):
        raise Refusal(
            f"testbed_storage.{name}.trim: {device} does not support discards, which is usual "
            "behind USB bridges and RAID controllers; remove `trim`, or attach the disk directly"
        )


def _disk(name: str, entry: DiskDeclaration, found: SurveyedDisk | RefusedDisk) -> DiskStorage:
    if "refusal" in found:
        raise Refusal(f"testbed_storage.{name}: {found['refusal']}")
    if found.get("read_only"):
        raise Refusal(f"testbed_storage.{name}: {found['device']} is read-only; {READ_ONLY_REMEDY}")
    storage: DiskStorage = {
        "kind": "folder",
        "name": name,
        "folder": str(paths.mount_point(name) / paths.DATA_FOLDER),
        "device": entry,
        "action": found["action"],
        "source": found["device"],
        "fstype": entry["filesystem"],
        "free": found["size"],
    }
    _add_hardware(storage, found)
    if entry.get("trim"):
        _check_discard(name, found, found["device"])
        storage["trim"] = True
    if entry.get("precondition"):
        storage["precondition"] = True
    return storage


def _folder_problem(name: str, found: SurveyedPath, entry: FolderDeclaration | None) -> str | None:
    """Why a folder cannot serve as the storage `name`, or None if it can."""
    path, disks = found["path"], found["disks"]
    if entry and not found["exists"]:
        return f"there is no folder {path}; mount the disk there, or fix the path"
    if found["unmounted"]:
        return f"{found['unmounted']} is in /etc/fstab, but is not mounted; mount it"
    if found["fstype"] in _NOT_DISKS:
        return f"{path} is on {found['fstype']}, which is not a disk; give a folder on a disk"
    if found["fstype"] == "zfs":
        return (
            f"{path} is on ZFS, whose cache and compression hide the device from the file "
            "workloads; give a folder on ext4, xfs or btrfs"
        )
    if found.get("read_only"):
        return f"{path} is read-only; {READ_ONLY_REMEDY}, or give another folder"
    kind = entry.get("kind", name) if entry else name
    prefix = DEVICE_NAMES.get(kind)
    if prefix and not (disks and all(disk.startswith(prefix) for disk in disks)):
        return (
            f"{path} is on {', '.join(disks) or found['source']}, which is not {kind} storage; "
            "mount the right disk there, or declare the folder as `disk`"
        )
    # A Pi's card usually is its system disk. Elsewhere, this is what a missing mount looks like.
    if entry and kind != "microsd" and found["on_system"] and not entry.get("system_disk"):
        return (
            f"{path} is on the system's own filesystem; mount the disk there, or add "
            "`system_disk: true` if you mean to measure that"
        )
    return None


def _tmpfs(size: int | None, survey: Survey) -> TmpfsStorage:
    memory, found = survey["hardware"]["memory"], survey["places"]["tmpfs"]
    if size and size > 0.8 * memory:
        raise Refusal(
            f"testbed_storage.tmpfs.size: {units.mebibytes(size)} is more than 80% of the host's "
            f"{units.mebibytes(memory)} of memory; lower it"
        )
    kibibytes = max((size or memory // 2) >> 20, 1) << 10
    return {
        "kind": "tmpfs",
        "folder": found["path"],
        "fstype": "tmpfs",
        "source": "testbed",
        "free": kibibytes << 10,
    }


def skip_reason(case: Case, storage: Storage, survey: Survey) -> str | None:
    """The skip reason if no stack can run this case on this storage, or else None."""
    if missing := missing_storage_of(storage):
        return missing["skip"]
    needed = workloads.of(case).file_size(case["params"]) + HEADROOM
    on_host, on_disk = host_storage_of(storage), block_storage_of(storage)
    room = on_host["free"] if on_host else needed
    if storage["kind"].endswith("tmpfs") and case["params"].get("direct"):
        return "a tmpfs has no device for direct I/O; set direct: false for it"
    params, sector = case["params"], on_disk.get("sector", 512) if on_disk else 512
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
