"""The testbed's lines in /etc/fstab. `ansible.posix.mount` writes them, and reset removes them."""

from __future__ import annotations

from pathlib import Path

from ..common import files, paths, process
from ..model.mounting import MountTask
from ..state import ledger

FSTAB = Path("/etc/fstab")


def _lines() -> list[bytes]:
    return (FSTAB.read_bytes() if FSTAB.exists() else b"").splitlines(keepends=True)


def _is_for(point: str, line: bytes) -> bool:
    return line.split()[1:2] == [point.encode()] and not line.lstrip().startswith(b"#")


def _suits_stock_module() -> bool:
    """Whether `ansible.posix.mount` would keep every other byte of the file.

    It reads text, so it drops carriage returns and fails on other encodings. It also creates a
    missing file in check mode.
    """
    try:
        return "\r" not in FSTAB.read_bytes().decode()
    except (FileNotFoundError, UnicodeDecodeError):
        return False


def prepare(line: MountTask, check: bool) -> tuple[list[str], list[MountTask]]:
    """Prepare to add a missing line. Return the changes, and the line if it is left to write.

    A file that does not suit the stock module gets its line here.
    """
    point = line["path"]
    entry = f"{line['src']} {point} {line['fstype']} {line['opts']}"
    if f"{entry} 0 0".encode().split() in [old.split()[:6] for old in _lines()]:
        return [], []
    if not _suits_stock_module():
        return set_line(point, entry, check), []
    backup = files.backup(FSTAB)
    if not check:
        ledger.note("mounts", {point: None})
        # The stock module rewrites the file in place, where a crash could leave it empty.
        if not backup.exists() or not backup.stat().st_size:
            ledger.reserve_files([backup])
            # fstab may hold passwords.
            backup.touch(mode=0o600)
            files.replace(backup, FSTAB.read_bytes())
    return [f"{FSTAB}: {entry}"], [line]


def set_line(point: str, entry: str | None, check: bool) -> list[str]:
    """Set the line of a mount point, or remove it if `entry` is None.

    All other lines are kept byte for byte.
    """
    old = _lines()
    ours = [line for line in old if _is_for(point, line)]
    wanted = [f"{entry} 0 0\n".encode()] if entry else []
    if ours == wanted:
        return []
    if not check:
        ledger.note("mounts", {point: None})
        kept = b"".join(line for line in old if line not in ours)
        end = b"\n" if wanted and kept and not kept.endswith(b"\n") else b""
        files.replace(FSTAB.resolve(), kept + end + b"".join(wanted))
        if paths.has_systemd():
            process.output(["systemctl", "daemon-reload"], 300)
    return [f"{FSTAB}: {entry or f'remove {point}'}"]
