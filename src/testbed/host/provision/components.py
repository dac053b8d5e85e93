"""Installing engines, runtimes and tools at their pinned versions.

Components are unpacked under the testbed's prefix, whatever their source. There versions sit side
by side, upgrades do not change them, they conflict with no package, and no engine adopts one as its
default. The exception is an engine from the distribution: it is installed as a system package, held
at its version, and never replaced.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import tarfile
import tempfile
from pathlib import Path
from typing import Sequence

from ..common import files, paths, process
from ..common.errors import Refusal, Unavailable
from ..common.outcome import Outcome
from ..engines import ENGINES
from ..linux import mounts
from ..model import Component, ComponentRecord, InstalledComponent
from . import apt, archives, contents, dpkg

_RECORD = "component.json"
# If fewer bytes than this are free after a failure, a full disk is reported as the cause.
_FULL = 64 << 20


def _which(program: str) -> Path | None:
    path = shutil.which(program, path=paths.ENVIRONMENT["PATH"])
    return Path(path).resolve() if path else None


def _engine_packages(name: str) -> list[str]:
    """Return the packages that own a system engine's programs."""
    paths = map(_which, (*ENGINES[name].programs, *ENGINES[name].helpers))
    return dpkg.owners([path for path in paths if path])


def system_engine(name: str) -> InstalledComponent | None:
    """Describe the engine on the host's PATH. None if it is missing or only partly installed."""
    programs = ENGINES[name].programs
    program = _which(programs[-1])
    if not program or not all(map(_which, programs)):
        return None
    if dpkg.unfinished().keys() & _engine_packages(name):
        return None
    banner = process.output([str(program), "--version"], 300).strip()
    version = re.search(r"version v?([^\s,]+)", banner)
    return {
        "version": version[1] if version else banner,
        "package": apt.owner(program),
        "path": str(program),
        "digest": files.file_digest(program),
    }


def helper_packages(name: str, engine: InstalledComponent) -> list[str]:
    """Return NAME=VERSION of a system engine's packages, except that of its main program."""
    versions = dpkg.versions()
    packages = {f"{each}={versions[each]}" for each in _engine_packages(name) if each in versions}
    return sorted(packages - {engine["package"]})


def lock_differences(component: Component, installed: InstalledComponent) -> list[str]:
    """Return how an installed component differs from its lock. Empty if it has no lock."""
    if "locked" not in component:
        return []
    locked = component["locked"]
    if component["binary"]:
        package, _, version = (installed["package"] or "").partition("=")
        versions = {package: version}
    else:
        versions = dpkg.versions()
    lines = [
        f"the package {name} is {versions.get(name, 'missing')}, and the lock has {wanted}"
        for name, wanted in locked["packages"].items()
        if versions.get(name) != wanted
    ]
    if not lines and locked["digest"] not in (None, installed["digest"]):
        return [
            f"{installed['path']} is {installed['digest']}, and the lock has {locked['digest']}"
        ]
    return lines


def _lock_violation(component: Component, installed: InstalledComponent) -> str | None:
    """Return the first difference from a lock that has to be met exactly, or None."""
    if "locked" in component and component["locked"]["exact"]:
        return next(iter(lock_differences(component, installed)), None)
    return None


def found(component: Component) -> InstalledComponent | None:
    """Describe an installed component. None if it is missing, changed or not from its pin."""
    if not component["binary"]:
        engine = system_engine(component["name"])
        if not engine or not apt.satisfies(engine["version"], component["version"]):
            return None
        return None if _lock_violation(component, engine) else engine
    if difference(component):
        return None
    record = _record(component)
    if record:
        record.pop("contents", None)
    return record


def _path(planned: str | None) -> Path:
    """Return a component's `folder`, `binary` or `download`, which the caller knows to be set."""
    assert planned is not None
    return Path(planned)


def _record(component: Component) -> ComponentRecord | None:
    """Read the component's component.json. None if it is missing or damaged."""
    try:
        record: ComponentRecord = json.loads((_path(component["folder"]) / _RECORD).read_text())
    except (FileNotFoundError, ValueError):
        return None
    return record


def difference(component: Component) -> str | None:
    """Return how a component under the prefix differs from its pin, or None if it matches."""
    binary, record = _path(component["binary"]), _record(component)
    if not binary.is_file():
        return f"{binary} is missing"
    if not record or record.get("source") != component["source"]:
        return f"{binary} is from another source"
    if record["digest"] != files.file_digest(binary):
        return f"{binary} has changed"
    # Older records list only the main program.
    changed = contents.first_difference(_path(component["folder"]), record.get("contents", {}))
    return changed or _lock_violation(component, record)


def _locked_offers(component: Component, packages: apt.Apt) -> list[apt.Offer]:
    """Return the package revisions of the component's lock, with its main package first.

    The list is empty without a lock, or if the main package is only preferred and cannot be had.
    """
    if "locked" not in component or not component["locked"]["packages"]:
        return []
    exact, wanted = component["locked"]["exact"], component["locked"]["packages"]
    main = component["package"] if component["package"] in wanted else next(iter(wanted))
    installed, offers = dpkg.versions(), []
    for name in sorted(wanted, key=lambda name: name != main):
        # A helper that is in place need not be on the mirror any more.
        if exact and (name == main or installed.get(name) != wanted[name]):
            offers.append(packages.require_revision(name, wanted[name]))
            continue
        offer = packages.revision(name, wanted[name])
        if offer:
            offers.append(offer)
        elif name == main:
            return []
    return offers


def _can_get_preferred(component: Component, packages: apt.Apt) -> bool:
    """Return whether the revision that a lock prefers can be had. Preflight warns if it cannot."""
    try:
        return bool(_locked_offers(component, packages))
    except Refusal:
        return False


def packages_of(component: Component, packages: apt.Apt) -> list[apt.Offer]:
    """Return the component's package, and those that the distribution has split from it."""
    assert component["package"]
    main, *helpers = _locked_offers(component, packages) or [
        packages.choose(component["package"], component["version"])
    ]
    others = [offer for name in component["split_off"] for offer in packages.offers(name)]
    split_off = [offer for offer in others if offer.version == main.version]
    return list(dict.fromkeys([main, *helpers, *split_off]))


class Installer:
    """Installs a plan's components. One that fails is recorded, and the rest go on."""

    def __init__(self, check: bool, packages: apt.Apt) -> None:
        self._check = check
        self._apt = packages
        self.outcome = Outcome()

    def ensure(self, wanted: Sequence[Component], tools: Sequence[str]) -> Outcome:
        """Install the components, and the packages `tools` at any version."""
        os.umask(0o022)
        self._prepare(wanted, tools)
        for component in wanted:
            name = component["name"]
            try:
                if component["binary"]:
                    self._under_prefix(component)
                else:
                    self._system_engine(component)
            except Unavailable as reason:
                self.outcome.unavailable[name] = str(reason)
            except (Refusal, OSError) as error:
                self.outcome.unavailable[name] = f"{name} could not be installed: {error}"
                self.outcome.failed_steps.append(self.outcome.unavailable[name])
        return self.outcome

    def _prepare(self, wanted: Sequence[Component], tools: Sequence[str]) -> None:
        """Verify downloads, repair dpkg and install tools. A failure here fails the host."""
        for component in wanted:
            if component["download"] and not self._check and not found(component):
                _verify(component)
        self.outcome.changes += self._apt.repair()
        # With nothing to install, someone else's unfinished package does no harm.
        if dpkg.interrupted() and not all(map(found, wanted)):
            self._apt.require_clean()
        lacking = sorted(set(tools) - set(apt.installed()))
        if lacking:
            self.outcome.changes += self._apt.add("install", *lacking)

    def _system_engine(self, component: Component) -> None:
        """Install an engine from the distribution if it is missing, and hold its packages."""
        name, pinned = component["name"], component["version"]
        present = system_engine(name)
        if present and not apt.satisfies(present["version"], pinned):
            raise Unavailable(
                f"{name} {pinned} is pinned, but {present['version']} is installed, and the "
                "testbed replaces no engine; set testbed_pins: distribution to measure it as it is"
            )
        if not present and Path("/snap/bin", name).exists():
            raise Unavailable(
                f"{name} is installed as a snap, which can neither take our runtimes nor share its "
                "socket; use testbed_pins: upstream"
            )
        if not present:
            offers = packages_of(component, self._apt)
            if "locked" in component:
                # A helper that the host has already, such as containerd, keeps its revision.
                installed = apt.installed().keys() & {offer.package for offer in offers[1:]}
                kept = installed - set(component["split_off"])
                offers = [offer for offer in offers if offer.package not in kept]
            self.outcome.changes += self._apt.add("install", *map(str, offers))
        self.outcome.changes += self._apt.hold(_engine_packages(name))

    def _under_prefix(self, component: Component) -> None:
        """Unpack a component into a temporary folder, and then move that into place."""
        present = found(component)
        if present and not _lacks_companions(component):
            differs = lock_differences(component, present)
            if not differs or not _can_get_preferred(component, self._apt):
                return
        folder = _path(component["folder"])
        offer = packages_of(component, self._apt)[0] if component["package"] else None
        if offer and offer.depends:
            self.outcome.changes += self._apt.add("satisfy", offer.depends)
        change = f"unpack {offer or component['source']} as {component['binary']}"
        if self._check:
            self.outcome.changes.append(change)
            return
        tool = None if offer else archives.decompressor(_path(component["download"]))
        if tool and not _which(tool):
            self.outcome.changes += self._apt.add("install", tool)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch, "new")
            try:
                self._unpack(component, offer, draft)
            except (Refusal, OSError) as error:
                if mounts.free_bytes(scratch) < _FULL:
                    raise Unavailable(
                        f"{folder.parents[1]} has no room to unpack {component['name']}; "
                        "make room there"
                    ) from error
                raise
            os.sync()
            if folder.exists():
                folder.rename(Path(scratch, "old"))
            draft.rename(folder)
        self.outcome.changes.append(change)

    def _unpack(self, component: Component, offer: apt.Offer | None, draft: Path) -> None:
        """Unpack a component into the new folder `draft`, and write its component.json."""
        binary = _path(component["binary"])
        program = draft / binary.relative_to(_path(component["folder"]))
        draft.mkdir()
        if offer:
            tree = self._apt.unpack(offer, draft.parent)
            for name in (binary.name, *component["companions"]):
                for path in filter(is_program, tree.glob(f"usr/**/{name}")):
                    os.replace(path, draft / name)
        else:
            archives.unpack(_path(component["download"]), draft, program)
        if not is_program(program):
            raise Refusal(
                f"{offer or 'its archive'} has no program {program.relative_to(draft)}; "
                f"set `program` in the pin of {component['name']}"
            )
        version = offer.version if offer else component["version"]
        # Only a distribution's package can be pinned to no version.
        assert version is not None
        record: ComponentRecord = {
            "version": version,
            "package": str(offer) if offer else None,
            "source": component["source"],
            "path": str(binary),
            "digest": files.file_digest(program),
            "contents": contents.record(draft),
        }
        violation = _lock_violation(component, record)
        if violation:
            raise Refusal(violation)
        files.write_json(draft / _RECORD, record)


def _lacks_companions(component: Component) -> bool:
    """Return whether reinstalling may add a companion program that an older testbed left out."""
    folder = _path(component["folder"])
    missing = {name for name in component["companions"] if not (folder / name).exists()}
    if not missing or component["digest"]:
        return False
    if component["package"]:
        # Reinstall only once, since some releases of the package lack the program.
        return "contents" not in (_record(component) or {})
    built = _path(component["download"])
    if not built.exists() or not tarfile.is_tarfile(built):
        return False
    with tarfile.open(built) as archive:
        return bool(missing & {Path(name).name for name in archive.getnames()})


def is_program(path: Path) -> bool:
    """Return whether a path is an executable file, and no link."""
    return path.is_file() and not path.is_symlink() and os.access(path, os.X_OK)


def _verify(component: Component) -> None:
    """Raise Refusal if a component's download does not have its pinned digest."""
    download, pinned = _path(component["download"]), component["digest"]
    if pinned and files.file_digest(download, pinned.partition(":")[0]) != pinned:
        raise Refusal(f"{download} is not {pinned}; delete it, and provision again")
