"""Giving a host back: all that the testbed added goes, and nothing else."""

from __future__ import annotations

import os
import pwd
import shutil
from pathlib import Path

from ..common import paths, process
from ..common.errors import Refusal
from ..engines import ENGINES
from ..engines.cri import cri_daemons
from ..engines.docker import docker_config
from ..linux import mounts, network, permissions, tuning
from ..runtimes import kata
from ..state import ledger, runs, services
from . import apt, boot, components, volumes

_REPOSITORY = paths.image_tag("sha256:").rpartition(":")[0]


class Reset:
    def __init__(self, check: bool) -> None:
        self._check = check
        self.changes: list[str] = []
        # What stays although the testbed added it, and why.
        self.kept: list[str] = []
        self.needs_reboot = False

    def run(self) -> None:
        if not any(path.exists() for path in (*paths.OWNED, paths.LEDGER)):
            return
        exposed = permissions.exposed(permissions.sources())
        if exposed:
            raise Refusal(exposed)
        if self._check:
            busy = runs.busy()
            if busy:
                raise Refusal(busy)
            self._take_back()
        else:
            with runs.maintenance():
                self._take_back()

    def _take_back(self) -> None:
        _refuse_to_lose_results()
        self.kept += boot.out_of_reach()
        if ledger.read("packages"):
            # Before anything is removed: apt cannot remove ours beside an unfinished package.
            packages = apt.Apt(self._check)
            self.changes += packages.repair()
            packages.require_clean()
        if not self._check:
            self.changes += tuning.restore()
            for engine in ("native", "firecracker"):
                ENGINES[engine].sweep([])
            self._clear_own_daemons()
            kata.sweep()
            network.remove()
        in_use = [name for name in ("podman", "docker") if self._clear_engine(name)]
        for name, entry in ledger.read("docker_config").items():
            self.changes += docker_config.withdraw(Path(name), entry["existed"], self._check)
        self._gvisor_namespaces()
        self.changes += services.stop(self._check)
        self._storage()
        boot_changes = boot.withdraw(self._check)
        self.changes += boot_changes
        self.needs_reboot = bool(boot_changes)
        for name in ledger.read("files"):
            self._delete(Path(name))
        if paths.has_systemd() and not self._check:
            process.output(["systemctl", "daemon-reload"], 300)
        self._packages(in_use)
        self._own_folders()

    def _own_folders(self) -> None:
        """Only what the testbed puts there: the operator may keep more in these two folders."""
        owned = [*paths.OWNED, *paths.STATE.glob("testbed-*.id")]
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

    def _clear_own_daemons(self) -> None:
        """A daemon leaves its sandboxes running when it stops."""
        for engine in ENGINES.values():
            program = engine.service in services.present() and services.program(str(engine.service))
            if program:
                client = engine.client({"engine": {"binary": str(program)}})
                if engine is not ENGINES["containerd-cri"] or cri_daemons.serves_cri():
                    engine.sweep(client)

    def _clear_engine(self, name: str) -> bool:
        """Remove our sandboxes and images, and say whether the operator has any of their own."""
        if not components.system_engine(name):
            return False
        if name == "docker" and not docker_config.running():
            self.kept.append("Docker is not running, so its images and packages stay")
            return True

        def listed(*args: str) -> list[str]:
            return process.output([name, *args], 600).split()

        label = f"--filter=label={paths.SANDBOX_LABEL}"
        theirs = set(listed("ps", "-aq")) - set(listed("ps", "-aq", label))
        if not self._check:
            ENGINES[name].sweep([name])
        for image in listed("images", "--format={{.Repository}}:{{.Tag}}"):
            if image.rpartition(":")[0] != _REPOSITORY:
                theirs.add(image)
            elif listed("ps", "-aq", f"--filter=ancestor={image}"):
                self.kept.append(f"{image} stays: a {name} container of yours uses it")
            else:
                self.changes.append(f"{name} rmi {image}")
                if not self._check:
                    listed("rmi", image)
        return bool(theirs or listed("volume", "ls", "-q") or _used_without_root(name))

    def _gvisor_namespaces(self) -> None:
        """gVisor leaves an empty network namespace mounted in each folder that it keeps state in.

        Those outside our daemons' folders stay if the host has a gVisor of its own to use them.
        """
        only_ours = any(paths.COMPONENTS.glob("runsc*")) and not shutil.which(
            "runsc", path=paths.ENVIRONMENT["PATH"]
        )
        for mount in mounts.table():
            point = Path(mount.point)
            if (mount.fstype, point.name) != ("nsfs", "null-netns"):
                continue
            if only_ours or any(daemon.state in point.parents for daemon in paths.DAEMONS):
                self.changes.append(f"unmount {point}")
                if not self._check:
                    process.output(["umount", str(point)], 600)

    def _storage(self) -> None:
        for name in ledger.read("folders"):
            self._delete(Path(name))
        # Docker may have bound its folder onto itself.
        for point in (*ledger.read("mounts"), str(paths.DOCKER.data)):
            if mounts.holding(point).point == point:
                self.changes.append(f"unmount {point}")
                if not self._check:
                    process.output(["umount", point], 600)
        for point in ledger.read("mounts"):
            self.changes += volumes.set_fstab(point, None, self._check)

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


def _used_without_root(engine: str) -> bool:
    store = ".local/share/containers/storage" if engine == "podman" else ".local/share/docker"
    # Path.is_dir would raise for a home that root may not enter, as on NFS.
    return any(os.path.isdir(Path(user.pw_dir, store)) for user in pwd.getpwall() if user.pw_uid)


def _refuse_to_lose_results() -> None:
    waiting = runs.unfetched()
    if waiting:
        raise Refusal(
            f"run {waiting[0]} was never fetched; fetch it with playbooks/collect.yml -e "
            f"testbed_run={waiting[0]}, or delete {paths.RUNS / waiting[0]} on the host"
        )
