"""Writes and unpacks bundles, which provision hosts that have no network.

A bundle is one tar file with all that an inventory needs, laid out like the cache. Its first
member, manifest.json, has the digest of every other.
"""

from __future__ import annotations

import contextlib
import hashlib
import io
import json
import re
import shutil
import tarfile
from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict, cast

from testbed.host.common import files, paths
from testbed.host.common.errors import Refusal
from testbed.host.model import Plan, Settings

from . import downloads
from .images.cache import ImageCache

_MANIFEST = "manifest.json"
_MEMBER = re.compile(r"(downloads|packages|images/\w[\w-]*)/\w[\w.-]*", re.ASCII)


class PackageArchive(TypedDict):
    """What one archive of distribution packages in a bundle was made for."""

    # Such as "debian 13 amd64".
    system: str
    packages: list[str]


class Manifest(TypedDict):
    """A bundle's manifest.json."""

    format: int
    # Both by member name. `files` has the digests.
    files: dict[str, str]
    packages: dict[str, PackageArchive]


def _needs(plan: Plan) -> PackageArchive:
    setup = plan["setup"]
    sources = [component["source"] for component in setup["components"] if component["package"]]
    return {"system": f"{plan['system']} {plan['arch']}", "packages": [*sources, *setup["tools"]]}


def write(target: Path, settings: Settings, hosts: Sequence[tuple[Plan, str]]) -> None:
    """Write a bundle from the cache, and delete the package archives that went into it.

    `hosts` has each host's plan, and the path of the archive of packages that it made.
    """
    cache = Path(settings["cache_dir"])
    members: dict[str, Path] = {}
    repositories: dict[str, PackageArchive] = {}
    for plan, archive in hosts:
        held = [downloads.cached(component, str(cache)) for component in plan["setup"]["downloads"]]
        for name in plan["setup"]["images"]:
            held += ImageCache(settings, plan["arch"], name).contents()
        members.update({path.relative_to(cache).as_posix(): path for path in held})
        if _needs(plan) not in repositories.values():
            name = f"packages/{files.file_digest(Path(archive)).replace(':', '-')}.tar"
            members[name], repositories[name] = Path(archive), _needs(plan)
    digests = {name: files.file_digest(path) for name, path in members.items()}
    listing = files.to_json(Manifest(format=paths.FORMAT, files=digests, packages=repositories))
    draft = target.with_name(f".{target.name}")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(draft, "w", dereference=True) as tar:
        header = tarfile.TarInfo(_MANIFEST)
        header.size = len(listing.encode())
        tar.addfile(header, io.BytesIO(listing.encode()))
        for name, path in members.items():
            tar.add(path, name)
    draft.replace(target)
    for archive in {archive for _, archive in hosts}:
        Path(archive).unlink()


def manifest(bundle: Path) -> Manifest:
    """Read a bundle's manifest. Raises a Refusal if the file is not a bundle of this format."""
    try:
        with tarfile.open(bundle) as tar:
            first = tar.next()
            stream = tar.extractfile(first) if first and first.name == _MANIFEST else None
            found = json.load(stream) if stream else {}
    except (OSError, ValueError, tarfile.TarError) as error:
        raise Refusal(f"{bundle} cannot be read as a bundle; check testbed_bundle") from error
    if not isinstance(found, dict) or not {"format", "files", "packages"} <= set(found):
        raise Refusal(f"{bundle} is not a testbed bundle; check testbed_bundle")
    if found["format"] != paths.FORMAT:
        raise Refusal(f"{bundle} has format {found['format']}; upgrade the testbed")
    return cast(Manifest, found)


def download_size(bundle: Path, name: str) -> int | None:
    """The size of a download in the bundle. None if it lacks that, or is damaged before it."""
    with contextlib.suppress(tarfile.TarError, EOFError), tarfile.open(bundle) as tar:
        return next((each.size for each in tar if each.name.startswith(f"downloads/{name}")), None)
    return None


def home(bundle: Path, cache_dir: str) -> str:
    """The folder that a bundle is unpacked into. It replaces the cache while the bundle is used."""
    name = hashlib.sha256(json.dumps(manifest(bundle)).encode()).hexdigest()[:16]
    return str(Path(cache_dir, "bundles", name))


def unpack(bundle: Path, folder: Path) -> None:
    """Unpack a bundle into `folder`, which appears only after every file is verified."""
    with downloads.exclusively(folder.parent) as scratch:
        if folder.exists():
            return
        expected, draft = dict(manifest(bundle)["files"]), scratch / "bundle"
        draft.mkdir()
        damaged = "is damaged; copy it again, or rebuild it with playbooks/bundle.yml"
        try:
            with tarfile.open(bundle) as tar:
                for member in tar.getmembers()[1:]:
                    stream = tar.extractfile(member) if member.isreg() else None
                    if stream is None or not _MEMBER.fullmatch(member.name):
                        raise Refusal(f"{bundle} holds {member.name!r}, so it {damaged}")
                    (draft / member.name).parent.mkdir(parents=True, exist_ok=True)
                    with (draft / member.name).open("wb") as copy:
                        shutil.copyfileobj(stream, copy)
                    if files.file_digest(draft / member.name) != expected.pop(member.name, None):
                        raise Refusal(f"{member.name} in {bundle} {damaged}")
        except (tarfile.TarError, EOFError) as error:
            raise Refusal(f"{bundle} is cut off ({error}), so it {damaged}") from error
        if expected:
            raise Refusal(f"{bundle} lacks {next(iter(expected))}, so it {damaged}")
        draft.rename(folder)


def packages(bundle: Path, plan: Plan) -> str:
    """The name of the bundle's member that has the distribution packages for this host."""
    needs = _needs(plan)
    # Older bundles lack these, and most hosts have them.
    required = set(needs["packages"]) - {"bzip2", "xz-utils"}
    for name, has in manifest(bundle)["packages"].items():
        if has["system"] == needs["system"] and required <= set(has["packages"]):
            return name
    raise Refusal(
        f"{bundle} has no packages for {needs['system']} with {', '.join(needs['packages'])}; "
        "make it with playbooks/bundle.yml and a host of that system"
    )
