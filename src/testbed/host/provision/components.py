"""Engines, runtimes and tools at their pinned versions.

A component lies under the testbed's prefix, whatever its source: there versions sit side by side,
upgrades cannot move it, it conflicts with no package, and no engine takes it for its new default.
Only an engine from the distribution is a package of the system; that is held, and never replaced.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import tarfile
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Mapping, Sequence

from .. import files, layout, mounts, process
from ..engines import ENGINES
from ..errors import Refusal, Unavailable
from . import apt

_RECORD = "component.json"


@dataclass
class Outcome:
    changes: list[str] = field(default_factory=list)
    unavailable: dict[str, str] = field(default_factory=dict)


def _which(program: str) -> Path | None:
    path = shutil.which(program, path=layout.ENVIRONMENT["PATH"])
    return Path(path).resolve() if path else None


def system_engine(name: str) -> dict[str, Any] | None:
    paths = [_which(program) for program in ENGINES[name].programs]
    program = paths[-1]
    if not program or not all(paths):
        return None
    banner = process.output([str(program), "--version"], 300).strip()
    version = re.search(r"version v?([^\s,]+)", banner)
    return {
        "version": version[1] if version else banner,
        "package": apt.owner(program),
        "path": str(program),
        "digest": files.file_digest(program),
    }


def found(component: Mapping[str, Any]) -> dict[str, Any] | None:
    """The component as it is installed. None unless it is there, whole, and from its pin."""
    if not component["binary"]:
        engine = system_engine(component["name"])
        return engine if engine and apt.satisfies(engine["version"], component["version"]) else None
    binary, note = Path(component["binary"]), Path(component["folder"], _RECORD)
    if not binary.is_file() or not note.is_file():
        return None
    record: dict[str, Any] = json.loads(note.read_text())
    same = (record["source"], record["digest"]) == (component["source"], files.file_digest(binary))
    return record if same else None


def packages_of(component: Mapping[str, Any], packages: apt.Apt) -> list[apt.Offer]:
    """The component's package, and those that the distribution has split from it."""
    main = packages.choose(component["package"], component["version"])
    others = [offer for name in component["split_off"] for offer in packages.offers(name)]
    return [main, *(offer for offer in others if offer.version == main.version)]


class Installer:
    def __init__(self, check: bool, packages: apt.Apt) -> None:
        self._check = check
        self._apt = packages
        self.outcome = Outcome()

    def ensure(self, wanted: Sequence[Mapping[str, Any]], tools: Sequence[str]) -> Outcome:
        """`tools` are packages that provisioning itself needs, at any version."""
        os.umask(0o022)
        # Before anything is installed.
        for component in wanted:
            if component["download"] and not self._check and not found(component):
                _verify(component)
        lacking = sorted(set(tools) - set(apt.installed())) if tools else []
        if lacking:
            self.outcome.changes += self._apt.add("install", *lacking)
        for component in wanted:
            try:
                if component["binary"]:
                    self._under_prefix(component)
                else:
                    self._system_engine(component)
            except Unavailable as reason:
                self.outcome.unavailable[component["name"]] = str(reason)
        return self.outcome

    def _system_engine(self, component: Mapping[str, Any]) -> None:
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
            self.outcome.changes += self._apt.add("install", *map(str, offers))
        programs = filter(None, map(_which, (*ENGINES[name].programs, *ENGINES[name].helpers)))
        owners = process.run(["dpkg-query", "--search", *map(str, programs)], 300).text
        self.outcome.changes += self._apt.hold(re.findall(r"^([^\s:]+): /", owners, re.M))

    def _under_prefix(self, component: Mapping[str, Any]) -> None:
        if found(component):
            return
        folder, binary = Path(component["folder"]), Path(component["binary"])
        offer = packages_of(component, self._apt)[0] if component["package"] else None
        if offer and offer.depends:
            self.outcome.changes += self._apt.add("satisfy", offer.depends)
        self.outcome.changes.append(f"unpack {offer or component['source']} as {binary}")
        if self._check:
            return
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch, "new")
            draft.mkdir()
            program = draft / binary.relative_to(folder)
            if offer:
                tree = self._apt.unpack(offer, Path(scratch))
                for name in (binary.name, *component["companions"]):
                    for path in filter(_is_program, tree.glob(f"usr/**/{name}")):
                        os.replace(path, draft / name)
            else:
                _unpack(Path(component["download"]), draft, program)
            if not _is_program(program):
                raise Refusal(
                    f"{offer or component['source']} has no program {program.relative_to(draft)}; "
                    f"set `program` in the pin of {component['name']}"
                )
            record = {
                "version": offer.version if offer else component["version"],
                "package": offer and str(offer),
                "source": component["source"],
                "path": str(binary),
                "digest": files.file_digest(program),
            }
            files.write_json(draft / _RECORD, record)
            os.sync()
            if folder.exists():
                folder.rename(Path(scratch, "old"))
            draft.rename(folder)


def _is_program(path: Path) -> bool:
    return path.is_file() and not path.is_symlink() and os.access(path, os.X_OK)


def _verify(component: Mapping[str, Any]) -> None:
    download, pinned = Path(component["download"]), component["digest"]
    if pinned and files.file_digest(download, pinned.partition(":")[0]) != pinned:
        raise Refusal(f"{download} is not {pinned}; delete it, and provision again")


def _is_tar(download: Path) -> bool:
    with download.open("rb") as stream:
        if stream.read(4) != b"\x28\xb5\x2f\xfd":
            return tarfile.is_tarfile(download)
    # Python cannot read zstd, in which an initrd may be packed too, as a cpio archive.
    head = process.run(["sh", "-c", 'zstd -dc "$0" | head -c 6', str(download)], 600)
    return head.stdout != b"070701"


def _unpack(download: Path, folder: Path, program: Path) -> None:
    """A tar file is unpacked whole, since a program may need what lies beside it."""
    if _is_tar(download):
        plain = ["--no-same-owner", "--no-same-permissions"]
        result = process.run(["tar", *plain, "-xf", str(download), "-C", str(folder)], 3600)
        if result.status != 0 and mounts.free_bytes(folder) < 64 << 20:
            raise Unavailable(f"{folder.parents[1]} has no room to unpack it; make room there")
        if result.status != 0:
            raise Refusal(f"tar cannot unpack {download} ({result.complaint()}); mend the pin")
    else:
        program.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(download, program)
        program.chmod(0o755)
