"""A bundle: all that an inventory needs, in one tar file that is laid out like the cache.

Its first member, manifest.json, has the digest of every other.
"""

from __future__ import annotations

import contextlib
import hashlib
import io
import json
import re
import shutil
import tarfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from testbed.host.common import files, paths
from testbed.host.common.errors import Refusal

from . import downloads
from .images.cache import ImageCache

_MANIFEST = "manifest.json"
_MEMBER = re.compile(r"(downloads|packages|images/\w[\w-]*)/\w[\w.-]*", re.ASCII)


def _needs(plan: Mapping[str, Any]) -> dict[str, Any]:
    setup = plan["setup"]
    sources = [part["source"] for part in setup["components"] if part["package"]]
    return {"system": f"{plan['system']} {plan['arch']}", "packages": [*sources, *setup["tools"]]}


def write(
    target: Path, settings: Mapping[str, Any], hosts: Sequence[tuple[Mapping[str, Any], str]]
) -> None:
    """`hosts` has each host's plan, and the archive of packages that it made."""
    cache = Path(settings["cache_dir"])
    members: dict[str, Path] = {}
    repositories: dict[str, Any] = {}
    for plan, archive in hosts:
        held = [downloads.cached(part, str(cache)) for part in plan["setup"]["downloads"]]
        for name in plan["setup"]["images"]:
            held += ImageCache(settings, plan["arch"], name).contents()
        members.update({path.relative_to(cache).as_posix(): path for path in held})
        if _needs(plan) not in repositories.values():
            name = f"packages/{files.file_digest(Path(archive)).replace(':', '-')}.tar"
            members[name], repositories[name] = Path(archive), _needs(plan)
    digests = {name: files.file_digest(path) for name, path in members.items()}
    listing = files.to_json({"format": paths.FORMAT, "files": digests, "packages": repositories})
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


def manifest(bundle: Path) -> dict[str, Any]:
    try:
        with tarfile.open(bundle) as tar:
            first = tar.next()
            stream = tar.extractfile(first) if first and first.name == _MANIFEST else None
            found: dict[str, Any] = json.load(stream) if stream else {}
    except (OSError, ValueError, tarfile.TarError) as error:
        raise Refusal(f"{bundle} cannot be read as a bundle; check testbed_bundle") from error
    if not isinstance(found, dict) or not {"format", "files", "packages"} <= set(found):
        raise Refusal(f"{bundle} is no bundle of the testbed; check testbed_bundle")
    if found["format"] != paths.FORMAT:
        raise Refusal(f"{bundle} has format {found['format']}; upgrade the testbed")
    return found


def download_size(bundle: Path, name: str) -> int | None:
    """The size of a download in the bundle. None if it lacks that, or is damaged before it."""
    with contextlib.suppress(tarfile.TarError, EOFError), tarfile.open(bundle) as tar:
        return next((each.size for each in tar if each.name.startswith(f"downloads/{name}")), None)
    return None


def home(bundle: Path, cache_dir: str) -> str:
    """The cache that the bundle is unpacked as. With a bundle, nothing else is used."""
    name = hashlib.sha256(json.dumps(manifest(bundle)).encode()).hexdigest()[:16]
    return str(Path(cache_dir, "bundles", name))


def unpack(bundle: Path, folder: Path) -> None:
    """Verify every file, and only then let `folder` appear."""
    with downloads.exclusively(folder.parent) as scratch:
        if folder.exists():
            return
        expected, draft = dict(manifest(bundle)["files"]), scratch / "bundle"
        draft.mkdir()
        damaged = "is damaged; copy it again, or make it anew with playbooks/bundle.yml"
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


def packages(bundle: Path, plan: Mapping[str, Any]) -> str:
    """The member with the distribution's packages for this host."""
    needs = _needs(plan)
    # Older bundles lack these, and most hosts have them.
    required = set(needs["packages"]) - {"bzip2", "xz-utils"}
    for name, has in manifest(bundle)["packages"].items():
        if has["system"] == needs["system"] and required <= set(has["packages"]):
            return str(name)
    raise Refusal(
        f"{bundle} has no packages for {needs['system']} with {', '.join(needs['packages'])}; "
        "make it with playbooks/bundle.yml and a host of that system"
    )
