"""Resetting a host: removing all that the testbed added, and nothing else."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from .. import runtimes
from ..common import paths, process
from ..common.errors import Refusal
from ..engines import DAEMONS, ENGINES
from ..linux import mounts, network, permissions, tuning
from ..state import ledger, runs, services
from . import apt, boot, components, fstab


def _owned() -> list[Path]:
    """The files and folders that are wholly the testbed's, apart from the ledger."""
    return [*paths.OWNED, *(daemon.data for daemon in DAEMONS)]


class Reset:
    """One reset of this host. With `check`, it only lists what it would change."""

    def __init__(self, check: bool) -> None:
        self._check = check
        self.changes: list[str] = []
        # What stays although the testbed added it, and why.
        self.kept: list[str] = []
        self.needs_reboot = False

    def run(self) -> None:
        """Reset the host. Raises Refusal if it is busy, or if results would be lost."""
        if not any(path.exists() for path in (*_owned(), paths.LEDGER)):
            return
        exposed = permissions.exposed(permissions.sources())
        if exposed:
            raise Refusal(exposed)
        if self._check:
            busy = runs.busy()
            if busy:
                raise Refusal(busy)
            self._undo()
        else:
            with runs.maintenance():
                self._undo()

    def _undo(self) -> None:
        _refuse_to_lose_results()
        _refuse_to_break_engines()
        self.kept += boot.out_of_reach()
        if ledger.read("packages"):
            # Before anything is removed: apt cannot remove ours beside an unfinished package.
            packages = apt.Apt(self._check)
            self.changes += packages.repair()
            packages.require_clean()
        if not self._check:
            self.changes += tuning.restore()
            _remove_sandboxes()
            runtimes.sweep()
            network.remove()
        in_use = [name for name in ENGINES if self._clear_system_engine(name)]
        for engine in ENGINES.values():
            self.changes += engine.restore_configuration(self._check)
        for family in runtimes.FAMILIES:
            self.changes += family.reset(DAEMONS, self._check)
        self.changes += services.stop(DAEMONS, self._check)
        self._storage()
        boot_changes = boot.withdraw(self._check)
        self.changes += boot_changes
        self.needs_reboot = bool(boot_changes)
        for name in ledger.read("files"):
            self._delete(Path(name))
        self._shared_folders()
        if paths.has_systemd() and not self._check:
            process.output(["systemctl", "daemon-reload"], 300)
        self._packages(in_use)
        self._own_folders()

    def _shared_folders(self) -> None:
        """Delete the folders that the testbed made for its files, unless others use them now."""
        ours = {*map(Path, ledger.read("files"))}
        for folder in sorted(map(Path, ledger.read("shared_folders")), reverse=True):
            if folder.is_dir() and {*folder.iterdir()} <= ours:
                ours.add(folder)
                self._delete(folder)

    def _own_folders(self) -> None:
        """Delete the testbed's files under its two folders, where the operator may keep more."""
        owned = [*_owned(), *paths.STATE.glob(paths.ID_FILES)]
        folders = [Path(name) for name in ledger.read("folders")]
        owned.remove(paths.LOCK)
        # These go last: a reset that was cut short can be run again, and nothing starts during one.
        owned += [paths.LEDGER, paths.LOCK]
        for path in owned:
            self._delete(path)
        for folder in (paths.PREFIX, paths.STATE):
            rest = set(folder.glob("*")) - {*owned, *folders}
            if rest:
                self.kept.append(f"{folder} stays, for it also holds {min(rest).name}")
            elif (
                folder.exists() and not self._check and mounts.holding(folder).point != str(folder)
            ):
                folder.rmdir()

    def _clear_system_engine(self, name: str) -> bool:
        """Remove our sandboxes and images, and return whether the operator uses the engine too."""
        engine = ENGINES[name]
        if not engine.programs or not components.system_engine(name):
            return False
        clearance = engine.clear_system_engine(self._check)
        self.changes += clearance.changes
        self.kept += clearance.kept
        return clearance.in_use

    def _storage(self) -> None:
        for name in ledger.read("folders"):
            self._delete(Path(name))
        of_engines = [point for engine in ENGINES.values() for point in engine.mount_points()]
        for point in (*ledger.read("mounts"), *of_engines):
            if mounts.holding(point).point == point:
                self.changes.append(f"unmount {point}")
                if not self._check:
                    process.output(["umount", point], 600)
        for point in ledger.read("mounts"):
            self.changes += fstab.set_line(point, None, self._check)

    def _packages(self, engines_in_use: list[str]) -> None:
        packages, states = apt.Apt(self._check), apt.installed()
        held = [name for name in ledger.read("holds") if states.get(name)]
        if held:
            self.changes.append(f"release the hold on {' '.join(held)}")
            if not self._check:
                packages.do("apt-mark", "unhold", *held)
        ours = [name for name in ledger.read("packages") if name in states]
        programs = [p for name in engines_in_use for p in ENGINES[name].programs]
        owners = [apt.owner(Path(shutil.which(program) or program)) for program in programs]
        removed = packages.remove(ours, [owner.partition("=")[0] for owner in owners if owner])
        if removed:
            self.changes.append(f"remove the packages {' '.join(removed)}")
        if len(removed) < len(ours):
            left = " ".join(sorted(set(ours) - set(removed)))
            self.kept.append(
                f"your own containers, images or packages need these, which stay: {left}"
            )

    def _delete(self, path: Path) -> None:
        if not os.path.lexists(path):
            return
        self.changes.append(f"delete {path}")
        if self._check:
            return
        real = path.parent.resolve() / path.name
        below = [m.point for m in mounts.table() if real in (Path(m.point), *Path(m.point).parents)]
        if below:
            raise Refusal(f"{below[0]} is mounted, so {path} is not deleted; unmount it first")
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()


def _remove_sandboxes() -> None:
    """Remove the sandboxes that no engine manages, and those of the testbed's own daemons.

    A daemon leaves its sandboxes running when it stops.
    """
    for engine in ENGINES.values():
        if not engine.component:
            engine.sweep([])
    installed = services.present(DAEMONS)
    for engine in ENGINES.values():
        if engine.service and engine.service in installed:
            program = services.program(engine.service)
            if program:
                engine.sweep_daemon(program)


def _refuse_to_lose_results() -> None:
    waiting = runs.unfetched()
    if waiting:
        raise Refusal(
            f"run {waiting[0]} was never fetched; fetch it with playbooks/collect.yml -e "
            f"testbed_run={waiting[0]}, or delete {paths.RUNS / waiting[0]} on the host"
        )


def _refuse_to_break_engines() -> None:
    for name, engine in ENGINES.items():
        if engine.programs and components.system_engine(name):
            reason = engine.reset_refusal()
            if reason:
                raise Refusal(reason)
