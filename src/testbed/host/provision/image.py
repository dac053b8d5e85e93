"""The workload image: one tar file, named by the digest of its bytes."""

from __future__ import annotations

import gzip
import os
import re
import shutil
import tarfile
import tempfile
from pathlib import Path
from typing import Any, Collection, Mapping, Sequence

from .. import files, layout, process
from ..engines import ENGINES
from ..errors import Refusal
from . import apt, debian, docker_config

# The workload tools, each with the release that Debian 13 has. A build with another one says so.
PACKAGES = {"fio": "3.39", "sysbench": "1.0.20", "busybox": "1.37.0"}
OPTIONS = (
    "--variant=essential",
    f'--customize-hook=mkdir -p "$1{layout.DATA_MOUNT}" "$1/dev/shm"',
    # Nothing of the host that builds it: its name, its resolver, a password in its mirror's URL.
    '--customize-hook=cd "$1/etc" && : >hostname && : >resolv.conf && : >apt/sources.list',
    '--customize-hook=rm -rf "$1/var/lib/apt/lists" "$1/var/cache/apt"',
)
# With fixed file times, the same packages give the same digest.
_EPOCH = {"SOURCE_DATE_EPOCH": "1735689600"}


def content_digest(archive: Path) -> str:
    with gzip.open(archive) as stream:
        return files.stream_digest(stream)


def build(mirror: str, snapshot: bool) -> dict[str, Any]:
    """Leave the archive in the host's image folder, and return its manifest."""
    os.umask(0o022)
    layout.IMAGES.mkdir(parents=True, exist_ok=True)
    if not shutil.which("mmdebstrap", path=layout.ENVIRONMENT["PATH"]):
        apt.Apt().add("install", "mmdebstrap")
    with tempfile.TemporaryDirectory(dir=layout.IMAGES) as name:
        scratch, tar = Path(name), Path(name, "image.tar")
        scratch.chmod(0o755)
        # A snapshot's signed index has long passed its date.
        options = [*OPTIONS, *['--aptopt=Acquire::Check-Valid-Until "false"'] * snapshot]
        argv = debian.mmdebstrap(tar, mirror, debian.keyring(mirror, scratch), [*PACKAGES], options)
        # /tmp may be small, or mounted without devices.
        result = process.run(argv, 7200, {**apt.environment(), **_EPOCH, "TMPDIR": name})
        if result.status != 0:
            raise Refusal(
                f"mmdebstrap could not build the workload image ({result.complaint()}); check "
                f"that the host reaches testbed_debian_mirror and has 1 GB free in {layout.IMAGES}"
            )
        digest, packages = files.file_digest(tar), _packages(tar)
        process.output(["gzip", "-1", "--no-name", str(tar)], 1800)
        archive = layout.image_archive(digest)
        os.replace(f"{tar}.gz", archive)
    return {
        "digest": digest,
        "archive_digest": files.file_digest(archive),
        "debian": debian.SUITE,
        "packages": packages,
    }


def _packages(tar: Path) -> dict[str, str]:
    with tarfile.open(tar) as archive:
        status = archive.extractfile("./var/lib/dpkg/status")
        assert status
        text = status.read().decode()
    return dict(re.findall(r"^Package: (.*)\n(?:.+\n)*?Version: (.*)$", text, re.M))


def load(
    digest: str, engines: Mapping[str, Any], unavailable: Collection[str], check: bool
) -> list[str]:
    """Give the image to each engine that the host has and that lacks it, and return their names."""
    clients = {n: e["argv"] for n, e in engines.items() if not {*e["needs"]} & {*unavailable}}
    lacking = [name for name, client in clients.items() if not _has_image(name, client, digest)]
    if lacking and not check:
        archive = layout.image_archive(digest)
        if content_digest(archive) != digest:
            raise Refusal(f"{archive} is damaged; delete it and run the playbook again")
        for name in lacking:
            ENGINES[name].load_image(clients[name], digest)
    return lacking


def _has_image(name: str, client: Sequence[str], digest: str) -> bool:
    stopped = list(client) == ["docker"] and not docker_config.running()
    return not stopped and ENGINES[name].has_image(client, digest)
