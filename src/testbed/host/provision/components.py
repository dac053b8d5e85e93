"""Engines and runtimes at their pinned versions.

An engine is a package of the system; one that is already there is never replaced. A runtime is
unpacked under the testbed's prefix, where upgrades cannot move it, it conflicts with no package,
and no engine takes it for its new default.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Mapping, Sequence

from .. import files, process
from ..engines import ENGINES
from ..layout import ENVIRONMENT
from . import apt


class Unavailable(Exception):
    """This host cannot have the component. The stacks that need it are skipped."""


@dataclass
class Outcome:
    changes: list[str] = field(default_factory=list)
    unavailable: dict[str, str] = field(default_factory=dict)


def satisfies(version: str, pinned: str | None) -> bool:
    """Whether a version is the pinned release, whatever its epoch or distribution's revision."""
    pattern = rf"(\d+:)?{re.escape(pinned or '')}([+-].*)?"
    return pinned is None or re.fullmatch(pattern, version) is not None


def installed_engine(name: str) -> dict[str, Any] | None:
    paths = [shutil.which(program, path=ENVIRONMENT["PATH"]) for program in ENGINES[name].programs]
    if not paths or not all(paths):
        return None
    program = Path(str(paths[-1])).resolve()
    banner = process.output([str(program), "--version"]).strip()
    version = re.search(r"version v?([^\s,]+)", banner)
    return {
        "version": version[1] if version else banner,
        "package": apt.owner(program),
        "path": str(program),
        "digest": files.file_digest(program),
    }


def _record_of(binary: Path) -> Path:
    return binary.with_name("component.json")


def installed_runtime(binary: Path) -> dict[str, Any] | None:
    """None unless the file still is the one that was installed."""
    if not binary.is_file() or not _record_of(binary).is_file():
        return None
    record: dict[str, Any] = json.loads(_record_of(binary).read_text())
    return record if files.file_digest(binary) == record["digest"] else None


class Installer:
    def __init__(self, check: bool) -> None:
        self._check = check
        self._apt = apt.Apt(check)
        self.outcome = Outcome()

    def ensure(self, wanted: Sequence[Mapping[str, Any]]) -> Outcome:
        os.umask(0o022)
        for component in wanted:
            try:
                if component["name"] in ENGINES:
                    self._engine(component)
                else:
                    self._runtime(component)
            except Unavailable as reason:
                self.outcome.unavailable[component["name"]] = str(reason)
        return self.outcome

    def _choose(self, package: str, pinned: str | None) -> apt.Offer:
        self._apt.update()
        offers = self._apt.offers(package)
        for offer in offers:
            if satisfies(offer.version, pinned):
                return offer
        if self._check and not self._apt.offers("dpkg"):
            # The host has never fetched its package lists, and --check may not.
            return apt.Offer(package, pinned or "(the distribution's version)", "")
        if not offers:
            raise Unavailable(
                f"the host's package sources have no {package}; add a source that has it, "
                "or use Debian 12 or 13"
            )
        raise Unavailable(
            f"{package} {pinned} is pinned, but the host's package sources offer "
            f"{offers[0].version}; set testbed_pins: distribution to measure that"
        )

    def _engine(self, component: Mapping[str, Any]) -> None:
        name, pinned = component["name"], component["version"]
        found = installed_engine(name)
        if found and not satisfies(found["version"], pinned):
            raise Unavailable(
                f"{name} {pinned} is pinned, but {found['version']} is installed, and the testbed "
                "replaces no engine; set testbed_pins: distribution to measure it as it is"
            )
        if found:
            return
        main = self._choose(component["package"], pinned)
        beside = [
            offer
            for package in component["split_off"]
            for offer in self._apt.offers(package)
            if offer.version == main.version
        ]
        packages = [str(offer) for offer in (main, *beside)]
        self.outcome.changes.append(f"install {' '.join(packages)}")
        if not self._check:
            self._apt.install(packages)

    def _runtime(self, component: Mapping[str, Any]) -> None:
        binary = Path(component["binary"])
        if installed_runtime(binary):
            return
        offer = self._choose(component["package"], component["version"])
        self.outcome.changes.append(f"unpack {offer} as {binary}")
        if self._check:
            return
        binary.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=binary.parent) as scratch:
            tree = self._apt.unpack(offer, Path(scratch))
            programs = [p for p in tree.glob(f"usr/*bin/{binary.name}") if not p.is_symlink()]
            if not programs:
                raise Unavailable(f"the package {offer} has no program {binary.name}; mend the pin")
            os.replace(programs[0], binary)
        files.sync(binary)
        record = {"version": offer.version, "package": str(offer), "path": str(binary)}
        files.write_json(_record_of(binary), {**record, "digest": files.file_digest(binary)})
