"""The workload image as an archive, for the engines that cannot import a bare tar file."""

from __future__ import annotations

import hashlib
import io
import json
import os
import tarfile
import tempfile
from typing import Sequence

from ..common import paths, process

# A pod needs an image that does nothing, and there is no registry to fetch the usual one from.
PAUSE = "localhost/testbed-pause:latest"


def _config(digest: str) -> bytes:
    config = {
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[os.uname().machine],
        "os": "linux",
        "config": {"Entrypoint": None, "Cmd": ["/usr/bin/sleep", "infinity"]},
        "rootfs": {"type": "layers", "diff_ids": [digest]},
    }
    return json.dumps(config).encode()


def image_id(digest: str) -> str:
    """The image's id in an engine: the digest of its configuration, which names its layer."""
    return hashlib.sha256(_config(digest)).hexdigest()


def load(command: Sequence[str], digest: str, as_pause: bool = False) -> None:
    """Hand the archive, in the format of `docker save`, to a command as its last argument."""
    config = f"{image_id(digest)}.json"
    tags = [paths.image_tag(digest)]
    if as_pause:
        tags.append(PAUSE)
    manifest = json.dumps([{"Config": config, "RepoTags": tags, "Layers": ["layer.tar.gz"]}])
    with tempfile.NamedTemporaryFile(dir=paths.IMAGES, suffix=".tar") as stream:
        with tarfile.open(fileobj=stream, mode="w") as archive:
            for name, data in (("manifest.json", manifest.encode()), (config, _config(digest))):
                member = tarfile.TarInfo(name)
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
            archive.add(paths.image_archive(digest), "layer.tar.gz")
        stream.flush()
        process.output([*command, stream.name], 1800)
