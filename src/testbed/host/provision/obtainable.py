"""Checks that a host can still get the package revisions of a lock. It changes nothing there."""

from __future__ import annotations

import re
import shutil
import tempfile
from pathlib import Path
from typing import Iterator, Mapping, Sequence

from ..common import files
from ..common.errors import Refusal
from ..model import Component, Obstacle
from . import apt, components, dpkg

_LISTS = Path("/var/lib/apt/lists")
# Not /tmp, which may be in memory.
_SCRATCH = Path("/var/tmp")


def obstacles(wanted: Sequence[Component], bundled: Sequence[str] | None) -> list[Obstacle]:
    """Return what keeps the host from getting these components as they are locked.

    `bundled` has NAME=VERSION of each package in the bundle, if a bundle is in use.
    """
    found: list[Obstacle] = []
    to_install = []
    for component in wanted:
        if "locked" not in component or not component["package"] or _is_in_place(component):
            continue
        blocked = [] if component["binary"] else _engine_obstacles(component)
        found += blocked
        if not blocked and component["locked"]["packages"]:
            to_install.append(component)
    if bundled is not None:
        needed = [f"{n}={v}" for each in to_install for n, v in _missing_packages(each).items()]
        return found + [
            {"kind": "revision", "text": f"{package} is not in the bundle"}
            for package in needed
            if package not in bundled
        ]
    if to_install:
        with tempfile.TemporaryDirectory(dir=_SCRATCH, prefix="testbed-") as scratch:
            try:
                packages = _fresh_apt(Path(scratch))
            except Refusal as reason:
                names = ", ".join(component["name"] for component in to_install)
                return [*found, {"kind": "revision", "text": f"{names}: {reason}"}]
            for component in to_install:
                found += _source_obstacles(component, packages, Path(scratch))
    return found


def _is_in_place(component: Component) -> bool:
    installed = components.found(component)
    return installed is not None and not components.lock_differences(component, installed)


def _missing_packages(component: Component) -> Mapping[str, str]:
    """Return the locked revisions that provisioning would download."""
    installed = {} if component["binary"] else dpkg.versions()
    return {n: v for n, v in component["locked"]["packages"].items() if n not in installed}


def _engine_obstacles(component: Component) -> list[Obstacle]:
    """Return what is in the way of a system engine. The testbed replaces none of its packages."""
    name, locked = component["name"], component["locked"]["packages"]
    engine, installed = components.system_engine(name), dpkg.versions()
    if engine:
        lines = components.lock_differences(component, engine)
    elif component["locked"]["digest"] and not locked:
        lines = [f"{name} is missing, and the run's came from no package"]
    else:
        lines = [
            f"the package {package} is {installed[package]}, and the lock has {version}"
            for package, version in locked.items()
            if installed.get(package, version) != version
        ]
    return [{"kind": "installed", "text": line} for line in lines]


def _fresh_apt(scratch: Path) -> apt.Apt:
    """Return an apt with an updated copy of the host's package lists, which stay as they are."""
    scratch.chmod(0o755)
    lists = scratch / "lists"
    (lists / "partial").mkdir(parents=True)
    for path in _LISTS.glob("*_*"):
        shutil.copy2(path, lists)
    packages = apt.Apt(True, [f"--option=Dir::State::lists={lists}"])
    packages.do("apt-get", "--quiet", "update")
    if not any(lists.glob("*Packages*")):
        raise Refusal(
            "apt reaches none of its sources; fix the host's network, or use testbed_bundle"
        )
    return packages


def _source_obstacles(component: Component, packages: apt.Apt, scratch: Path) -> Iterator[Obstacle]:
    """Yield the component's revisions that the host's package sources cannot supply."""
    offers = []
    missing = _missing_packages(component)
    for name, version in missing.items():
        offer = packages.revision(name, version)
        if offer:
            offers.append(offer)
        else:
            others = ", ".join(dict.fromkeys(each.version for each in packages.offers(name)))
            text = f"{name}={version} is not in the package sources, which have {others or 'none'}"
            yield {"kind": "revision", "text": text}
    if offers and len(offers) == len(missing) and component["locked"]["exact"]:
        try:
            _simulate(component, offers, packages)
            _download(component, offers, packages, scratch)
        except Refusal as reason:
            yield {"kind": "revision", "text": f"{', '.join(map(str, offers))}: {reason}"}


def _simulate(component: Component, offers: Sequence[apt.Offer], packages: apt.Apt) -> None:
    """Raise Refusal unless apt can install what the component needs, without removing anything."""
    if not component["binary"]:
        request = ["install", *map(str, offers)]
    elif offers[0].depends:
        request = ["satisfy", offers[0].depends]
    else:
        return
    plan = packages.do("apt-get", "--simulate", "--no-install-recommends", *request)
    removed = re.findall(r"^Remv (\S+)", plan, re.M)
    if removed:
        raise Refusal(f"apt would have to remove {', '.join(removed)}")


def _download(
    component: Component, offers: Sequence[apt.Offer], packages: apt.Apt, scratch: Path
) -> None:
    """Raise Refusal unless the packages download, and have a program with the locked digest."""
    digests: set[str | None] = {None}
    for offer in offers:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            tree = packages.unpack(offer, Path(folder))
            programs = filter(components.is_program, tree.rglob("*"))
            digests.update(map(files.file_digest, programs))
    if component["locked"]["digest"] not in digests:
        raise Refusal(f"no program in there has the lock's digest {component['locked']['digest']}")
