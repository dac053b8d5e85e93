"""The kernel command line: the memory cgroup on a Raspberry Pi, and the cgroup mode."""

from __future__ import annotations

import os
from pathlib import Path

from ..common import files
from ..common.errors import Refusal
from ..linux import mounts
from ..model import CgroupSetting, CmdlineEntry, Machine
from ..state import ledger
from . import cmdline, config_txt, grub

_BOOT = Path("/boot")
# Debian's raspi-firmware writes cmdline.txt anew with each kernel, and ends it with the extra file.
_HOOK = Path("/etc/kernel/postinst.d/z50-raspi-firmware")
_EXTRA = Path("/etc/default/raspi-extra-cmdline")
_FSTAB = Path("/etc/fstab")
_MODES = {
    "v1": (
        cmdline.LEGACY,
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


def obstacle(machine: Machine, mode: CgroupSetting) -> str | None:
    """Return why `ensure` would refuse, or None. It changes nothing."""
    try:
        ensure(machine, mode, check=True)
    except Refusal as reason:
        return str(reason)
    return None


def ensure(machine: Machine, mode: CgroupSetting, check: bool) -> list[str]:
    """Add the kernel options that `waiting` lists to the boot loader, and return the changes."""
    os.umask(0o022)
    if machine["system"]["shares_kernel"]:
        return []
    running, wanted = machine["kernel"]["command_line"] or "", waiting(machine, mode)
    # What an earlier provisioning wrote may be for another mode, and still await its reboot.
    added = [token for entry in ledger.read("cmdline").values() for token in entry["added"]]
    written = grub.DROP_IN.exists() or any(token.startswith("systemd.") for token in added)
    options: tuple[str, ...] = ()
    if f"cgroups {mode}" in wanted or (written and mode != "keep"):
        options = _MODES[mode]
    if machine["hardware"]["raspberry_pi"]:
        changes = _on_pi(machine, (cmdline.MEMORY_ON, *options), bool(wanted or options), check)
    else:
        changes = grub.ensure(options, check) if options else []
    asked = [token for tokens in wanted.values() for token in tokens]
    if asked and not changes and cmdline.in_force(asked, running):
        raise Refusal(
            f"the kernel was booted with {' '.join(asked)}, and still lacks "
            f"{' and '.join(wanted)}; use a kernel and a systemd that support it"
        )
    return changes


def _on_pi(machine: Machine, options: tuple[str, ...], needed: bool, check: bool) -> list[str]:
    """Set kernel options in a Pi's cmdline.txt. An obstacle is an error only if `needed`."""
    try:
        targets = _pi_files(machine, options)
        # Neither file is changed unless both can be.
        for path in targets:
            edit(path, options, check=True)
    except Refusal:
        if needed:
            raise
        return []
    return [change for path in targets for change in edit(path, options, check)]


def _pi_files(machine: Machine, options: tuple[str, ...]) -> list[Path]:
    """Return the booted cmdline.txt, and the file that it is regenerated from, if any."""
    by_hand = f"add {' '.join(options)} to the kernel command line yourself, and reboot"
    board = config_txt.this_board(machine["hardware"]["board"] or "")
    try:
        path = cmdline.booted(_BOOT, machine["kernel"]["command_line"] or "", board)
    except Refusal as reason:
        raise Refusal(f"{reason}; {by_hand}") from reason
    if not path:
        raise Refusal(
            "no cmdline.txt under /boot has the running kernel's root=; mount the boot partition, "
            f"or {by_hand}"
        )
    # Raspberry Pi OS has a hook of the same name, which leaves cmdline.txt alone.
    if path == _BOOT / "firmware/cmdline.txt" and _EXTRA.name in (files.read_text(_HOOK) or ""):
        if "\n" in _read(_EXTRA).rstrip():
            raise Refusal(f"{_EXTRA} has several lines, of which only the first counts; join them")
        return [path, _EXTRA]
    return [path]


def _read(path: Path) -> str:
    """Return a file's exact text, which is empty if the file is missing."""
    try:
        return path.read_bytes().decode() if path.exists() else ""
    except UnicodeDecodeError as error:
        raise Refusal(f"{path} is not UTF-8 text ({error}); fix it") from error


def edit(path: Path, options: tuple[str, ...], check: bool) -> list[str]:
    """Add options to a cmdline.txt, with a backup and a ledger entry. Return the changes."""
    old = _read(path)
    new, left_out = cmdline.edit(old, options)
    rival = cmdline.overruling(options, new)
    if rival:
        raise Refusal(f"{path} has {rival}, which overrules {' '.join(options)}; remove it")
    if cmdline.tokens(new) == cmdline.tokens(old) and "\n" not in old.strip():
        return []
    if not check:
        _note(path, old, new)
        files.replace(path, new.encode())
    changes = [_difference(path, old, new)]
    if left_out:
        changes.append(f"{path}: left out, from a line that was never read: {' '.join(left_out)}")
    return changes


def _difference(path: Path, old: str, new: str) -> str:
    return f"{path}:\n-{old.strip()}\n+{new.strip()}"


def _note(path: Path, old: str, new: str) -> None:
    """Record an edit in the ledger. Before the first, keep a copy of the file."""
    before = ledger.read("cmdline").get(str(path))
    if not before:
        before = {"original": old, "written": old, "added": [], "displaced": []}
        if path.exists():
            files.replace(files.backup(path), old.encode())
        else:
            before["created"] = True
    was, now = cmdline.tokens(old.strip().partition("\n")[0]), cmdline.tokens(new)
    displaced = [token for token in was if token not in (*now, *before["added"])]
    entry: CmdlineEntry = {
        **before,
        # None once somebody else has edited the file.
        "original": before["original"] if before["written"] == old else None,
        "written": new,
        "added": sorted({*before["added"], *({*now} - {*was})}),
        "displaced": list(dict.fromkeys([*before["displaced"], *displaced])),
    }
    ledger.note("cmdline", {str(path): entry})


def _is_gone(path: Path) -> bool:
    """Return whether a cmdline.txt is missing, or is only the note that an upgrade leaves."""
    if path == _EXTRA:
        return False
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
        if not _is_gone(Path(name)):
            changes += _restore(Path(name), entry, check)
    return changes + grub.withdraw(check)


def _restore(path: Path, entry: CmdlineEntry, check: bool) -> list[str]:
    """Undo the edits of one file, and return the change."""
    text = _read(path)
    if not path.exists():
        old = text
    elif entry["original"] is not None and text in (entry["written"], entry["original"]):
        old = entry["original"]
    else:
        old = cmdline.undo(text, entry["added"], entry["displaced"])
    if not check:
        if entry.get("created") and not old.strip():
            path.unlink(missing_ok=True)
        elif old != text:
            files.replace(path, old.encode())
        files.backup(path).unlink(missing_ok=True)
    return [_difference(path, text, old)] if old != text else []
