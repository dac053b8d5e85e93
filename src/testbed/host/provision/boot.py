"""The kernel command line: the memory cgroup on a Raspberry Pi, and the cgroup mode."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from ..common import files, process
from ..common.errors import Refusal
from ..linux import mounts
from ..model import CgroupSetting, CmdlineEntry, Machine
from ..state import ledger
from . import cmdline

_GRUB = Path("/etc/default/grub.d/99-testbed.cfg")
_FSTAB = Path("/etc/fstab")
_MODES = {
    "v1": (
        "systemd.unified_cgroup_hierarchy=0",
        "systemd.legacy_systemd_cgroup_controller=1",
        # From release 256 on, systemd also needs this option to use cgroups v1.
        "SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1",
    ),
    "v2": ("systemd.unified_cgroup_hierarchy=1", "systemd.legacy_systemd_cgroup_controller=0"),
}


def waiting(machine: Machine, mode: CgroupSetting) -> dict[str, tuple[str, ...]]:
    """Return the features that need a reboot, each with the kernel options that enable it."""
    found: dict[str, tuple[str, ...]] = {}
    if machine["system"]["shares_kernel"]:
        return found
    if machine["hardware"]["raspberry_pi"] and "memory" not in machine["kernel"]["controllers"]:
        found["the memory cgroup"] = (cmdline.MEMORY_ON,)
    if mode not in ("keep", machine["kernel"]["cgroups"]):
        found[f"cgroups {mode}"] = _MODES[mode]
    return found


def ensure(machine: Machine, mode: CgroupSetting, check: bool) -> list[str]:
    """Add the kernel options that `waiting` lists to the boot loader, and return the changes."""
    os.umask(0o022)
    if machine["system"]["shares_kernel"]:
        return []
    running, wanted = machine["kernel"]["command_line"] or "", waiting(machine, mode)
    # What an earlier provisioning wrote may be for another mode, and still await its reboot.
    added = [token for entry in ledger.read("cmdline").values() for token in entry["added"]]
    written = _GRUB.exists() or any(token.startswith("systemd.") for token in added)
    options: tuple[str, ...] = ()
    if f"cgroups {mode}" in wanted or (written and mode != "keep"):
        options = _MODES[mode]
    if machine["hardware"]["raspberry_pi"]:
        changes = _on_pi(running, (cmdline.MEMORY_ON, *options), bool(wanted or options), check)
    else:
        changes = _through_grub(options, check) if options else []
    asked = [token for tokens in wanted.values() for token in tokens]
    if asked and not changes and cmdline.in_force(asked, running):
        raise Refusal(
            f"the kernel was booted with {' '.join(asked)}, and still lacks "
            f"{' and '.join(wanted)}; use a kernel and a systemd that support it"
        )
    return changes


def _has_grub() -> bool:
    return bool(shutil.which("update-grub", path="/usr/sbin:/sbin:/usr/bin"))


def _through_grub(options: tuple[str, ...], check: bool) -> list[str]:
    """Set kernel options in a GRUB drop-in file, and return the changes."""
    line = " ".join(options)
    if not _has_grub():
        raise Refusal(f"the host has no GRUB; add {line} to its boot loader yourself")
    changes = ledger.own_file(_GRUB, f'GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX {line}"\n', check)
    if changes or line not in (files.read_text("/boot/grub/grub.cfg") or ""):
        changes.append("update-grub")
        if not check:
            process.output(["update-grub"], 1800)
    return changes


def _on_pi(running: str, options: tuple[str, ...], needed: bool, check: bool) -> list[str]:
    """Set kernel options in a Pi's cmdline.txt. A missing file is an error only if `needed`."""
    path = cmdline.booted(Path("/boot"), running)
    if path:
        return edit(path, options, check)
    if needed:
        raise Refusal(
            "no cmdline.txt under /boot has the running kernel's root=; mount the boot partition, "
            f"or add {' '.join(options)} to the kernel command line yourself, and reboot"
        )
    return []


def edit(path: Path, options: tuple[str, ...], check: bool) -> list[str]:
    """Add options to a cmdline.txt, with a backup and a ledger entry. Return the changes."""
    old = path.read_bytes().decode()
    new, left_out = cmdline.edit(old, options)
    if new == old:
        return []
    if not check:
        before = ledger.read("cmdline").get(str(path))
        if not before:
            files.replace(files.backup(path), old.encode())
            before = {"original": old, "written": old, "added": [], "displaced": []}
        was, now = {*cmdline.tokens(old.partition("\n")[0])}, {*cmdline.tokens(new)}
        entry: CmdlineEntry = {
            # None once somebody else has edited the file.
            "original": before["original"] if before["written"] == old else None,
            "written": new,
            "added": sorted({*before["added"], *(now - was)}),
            "displaced": sorted({*before["displaced"], *(was - now - {*before["added"]})}),
        }
        ledger.note("cmdline", {str(path): entry})
        files.replace(path, new.encode())
    changes = [f"{path}:\n-{old.strip()}\n+{new.strip()}"]
    if left_out:
        changes.append(f"{path}: left out, from a line that was never read: {' '.join(left_out)}")
    return changes


def _is_gone(path: Path) -> bool:
    """Return whether a cmdline.txt is missing, or is only the note that an upgrade leaves."""
    return not path.exists() or b"root=" not in path.read_bytes()


def out_of_reach() -> list[str]:
    """Return instructions for each edited cmdline.txt that is gone and cannot be restored.

    Raises Refusal if the file may only be missing because its partition is not mounted.
    """
    notes = []
    for name, entry in ledger.read("cmdline").items():
        if not _is_gone(Path(name)):
            continue
        point = mounts.unmounted(name, files.read_text(_FSTAB) or "")
        if point:
            raise Refusal(
                f"{name} cannot be restored while {point} is not mounted; mount it, or take it out "
                f"of {_FSTAB} if it is gone for good"
            )
        back = f", and put back {' '.join(entry['displaced'])}" if entry["displaced"] else ""
        notes.append(
            f"{name} no longer holds the kernel command line; where that is now, remove "
            f"{' '.join(entry['added']) or 'nothing'}{back}"
        )
    return notes


def withdraw(check: bool) -> list[str]:
    """Remove the testbed's kernel options, and return the changes.

    A cmdline.txt that nobody else has edited is restored byte for byte.
    """
    changes = []
    for name, entry in ledger.read("cmdline").items():
        path = Path(name)
        if _is_gone(path):
            continue
        text = path.read_bytes().decode()
        if entry["original"] and text in (entry["written"], entry["original"]):
            old = entry["original"]
        else:
            ours = set(entry["added"]) - set(entry["displaced"])
            old, _ = cmdline.edit(text, entry["displaced"], ours)
        if old != text:
            changes.append(f"{path}:\n-{text.strip()}\n+{old.strip()}")
        if not check:
            files.replace(path, old.encode())
            files.backup(path).unlink(missing_ok=True)
    if str(_GRUB) in ledger.read("files"):
        changes.append(f"remove {_GRUB}, and update-grub")
        if not check:
            _GRUB.unlink(missing_ok=True)
        if not check and _has_grub():
            process.output(["update-grub"], 1800)
    return changes
