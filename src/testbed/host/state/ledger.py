"""The ledger: a list of the testbed's changes outside its own folders, for reset to undo.

An entry is written before the change that it describes: a crash may leave an entry without its
change, but never a change without its entry.
"""

from __future__ import annotations

import fcntl
import json
import os
from pathlib import Path
from typing import Literal, Mapping, Sequence, overload

from ..common import files, paths
from ..common.errors import Refusal
from ..model import CmdlineEntry, DockerConfigEntry, LedgerKind, TransactionEntry

# The kinds whose entries are only names or paths. The overloads follow `model.Ledger`.
_NameKind = Literal["packages", "holds", "files", "folders", "mounts", "shared_folders"]


@overload
def read(kind: _NameKind) -> dict[str, None]: ...
@overload
def read(kind: Literal["docker_config"]) -> dict[str, DockerConfigEntry]: ...
@overload
def read(kind: Literal["cmdline"]) -> dict[str, CmdlineEntry]: ...
@overload
def read(kind: Literal["transaction"]) -> TransactionEntry: ...
def read(kind: LedgerKind) -> Mapping[str, object]:
    """Return the ledger's entries of one kind. They are empty if none was ever noted."""
    return _all().get(kind, {})


def _all() -> dict[LedgerKind, dict[str, object]]:
    """Read the whole ledger. A damaged one is an error, so that it is never overwritten."""
    try:
        ledger: dict[LedgerKind, dict[str, object]] = json.loads(paths.LEDGER.read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise Refusal(
            f"{paths.LEDGER} is damaged ({error}); repair it, or delete it and undo by hand what "
            "it lists"
        ) from error
    return ledger


@overload
def note(kind: _NameKind, entries: dict[str, None]) -> None: ...
@overload
def note(kind: Literal["docker_config"], entries: dict[str, DockerConfigEntry]) -> None: ...
@overload
def note(kind: Literal["cmdline"], entries: dict[str, CmdlineEntry]) -> None: ...
@overload
def note(kind: Literal["transaction"], entries: TransactionEntry) -> None: ...
def note(kind: LedgerKind, entries: Mapping[str, object]) -> None:
    """Add or update entries of one kind. Call this before making the change."""
    paths.make_state()
    # The folder is locked, since each write replaces the file.
    folder = os.open(paths.LEDGER.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        ledger = _all()
        ledger.setdefault(kind, {}).update(entries)
        files.write_json(paths.LEDGER, ledger)
    finally:
        os.close(folder)


def make_folder(folder: Path) -> None:
    """Create a folder that others may use too, with its parents. Reset deletes them if empty."""
    missing = [str(path) for path in (folder, *folder.parents) if not path.exists()]
    if missing:
        note("shared_folders", dict.fromkeys(missing))
        folder.mkdir(parents=True)


def reserve_files(targets: Sequence[Path]) -> None:
    """Note files that a later task will write, for reset to delete, and make their folders."""
    if not {*map(str, targets)} <= {*read("files")}:
        note("files", dict.fromkeys(map(str, targets)))
    for target in targets:
        make_folder(target.parent)


def own_file(path: Path, text: str, check: bool) -> list[str]:
    """Write a file that belongs to the testbed, for reset to delete. Return the change, if any."""
    if path.exists() and path.read_text() == text:
        return []
    if not check:
        note("files", {str(path): None})
        path.parent.mkdir(parents=True, exist_ok=True)
        files.replace(path, text.encode())
    return [f"write {path}:\n{text}"]
