"""The kernel command line: the memory cgroup on a Raspberry Pi, and the cgroup mode."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import Any, Mapping

from .. import files, process
from ..errors import Refusal
from . import cmdline, ledger

_GRUB = Path("/etc/default/grub.d/99-testbed.cfg")
_MODES = {
    "v1": (
        "systemd.unified_cgroup_hierarchy=0",
        "systemd.legacy_systemd_cgroup_controller=1",
        # From release 256 on, systemd wants to be told twice.
        "SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1",
    ),
    "v2": ("systemd.unified_cgroup_hierarchy=1", "systemd.legacy_systemd_cgroup_controller=0"),
}


def waiting(machine: Mapping[str, Any], mode: str) -> dict[str, tuple[str, ...]]:
    """What the running kernel lacks, each with the tokens that bring it at the next boot."""
    found: dict[str, tuple[str, ...]] = {}
    if machine["system"]["shares_kernel"]:
        return found
    if machine["hardware"]["raspberry_pi"] and "memory" not in machine["kernel"]["controllers"]:
        found["the memory cgroup"] = (cmdline.MEMORY_ON,)
    if mode not in ("keep", machine["kernel"]["cgroups"]):
        found[f"cgroups {mode}"] = _MODES[mode]
    return found


def ensure(machine: Mapping[str, Any], mode: str, check: bool) -> list[str]:
    """Make the next boot bring all that is `waiting`, and return the changes."""
    os.umask(0o022)
    running = machine["kernel"]["command_line"]
    wanted = waiting(machine, mode)
    for what, tokens in wanted.items():
        if set(tokens) <= set(cmdline.tokens(running)):
            raise Refusal(
                f"the kernel was booted with {' '.join(tokens)}, and still lacks {what}; "
                "install a kernel and a systemd that support it"
            )
    pi = machine["hardware"]["raspberry_pi"] and not machine["system"]["shares_kernel"]
    # What an earlier provisioning wrote may be for another mode, and still await its reboot.
    added = [token for entry in ledger.read("cmdline").values() for token in entry["added"]]
    written = _GRUB.exists() or any(token.startswith("systemd.") for token in added)
    options: tuple[str, ...] = (
        _MODES[mode] if f"cgroups {mode}" in wanted or (written and mode != "keep") else ()
    )
    if pi:
        return _edit(cmdline.booted(Path("/boot"), running), (cmdline.MEMORY_ON, *options), check)
    if not options:
        return []
    if not shutil.which("update-grub", path="/usr/sbin:/sbin:/usr/bin"):
        raise Refusal(f"the host has no GRUB; add {' '.join(options)} to its boot loader yourself")
    line = " ".join(options)
    changes = ledger.own_file(_GRUB, f'GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX {line}"\n', check)
    if changes or line not in (files.read_text("/boot/grub/grub.cfg") or ""):
        changes.append("update-grub")
        if not check:
            process.output(["update-grub"], 1800)
    return changes


def _edit(path: Path, options: tuple[str, ...], check: bool) -> list[str]:
    old = path.read_text()
    new, left_out = cmdline.edit(old, options)
    if new == old:
        return []
    if not check:
        if not files.backup(path).exists():
            files.write_synced(files.backup(path), path.read_bytes())
        original = files.backup(path).read_text()
        before = ledger.read("cmdline").get(str(path), {"written": old, "pristine": True})
        entry = {
            "written": new,
            "added": sorted({*before.get("added", []), *options} - {*cmdline.tokens(original)}),
            "pristine": before["pristine"] and before["written"] == old,
        }
        ledger.note("cmdline", {str(path): entry})
        files.replace(path, new.encode())
    note = [f"{path}: left out, from a line that was never read: {' '.join(left_out)}"]
    return [f"{path}:\n-{old.strip()}\n+{new.strip()}", *(note if left_out else [])]


def withdraw(check: bool) -> list[str]:
    """Take our tokens out again. A file that nobody else has changed gets its old bytes back."""
    changes = []
    for name, entry in ledger.read("cmdline").items():
        path = Path(name)
        if not files.backup(path).exists():
            continue
        changes.append(f"{path}: take back the testbed's options")
        if not check:
            text = path.read_text()
            if entry["pristine"] and text == entry["written"]:
                files.replace(path, files.backup(path).read_bytes())
            else:
                files.replace(path, cmdline.edit(text, (), entry["added"])[0].encode())
            files.backup(path).unlink()
    if str(_GRUB) in ledger.read("files"):
        changes.append(f"remove {_GRUB}, and update-grub")
        if not check:
            _GRUB.unlink(missing_ok=True)
            process.output(["update-grub"], 1800)
    return changes
