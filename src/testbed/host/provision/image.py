"""Loading the workload images into the engines."""

from __future__ import annotations

import gzip
import zlib
from pathlib import Path
from typing import Collection, Mapping, Sequence

from ..common import files, paths
from ..common.errors import Refusal
from ..common.outcome import Outcome
from ..engines import ENGINES
from ..model import (
    EngineClient,
)


def content_digest(archive: Path) -> str:
    """The digest of a gzip file's uncompressed contents."""
    with gzip.open(archive) as stream:
        return files.stream_digest(stream)


def load(
    digest: str, engines: Mapping[str, EngineClient], unavailable: Collection[str], check: bool
) -> list[str]:
    """Load the image into each available engine that lacks it, and return their names."""
    clients = {n: e["argv"] for n, e in engines.items() if not {*e["needs"]} & {*unavailable}}
    lacking = [name for name, client in clients.items() if not _has_image(name, client, digest)]
    if lacking and not check:
        _verify(digest)
        for name in lacking:
            ENGINES[name].load_image(clients[name], digest)
    return lacking


def load_all(
    images: Mapping[str, str],
    engines: Mapping[str, EngineClient],
    unavailable: Collection[str],
    check: bool,
) -> Outcome:
    """Load `images`, which are digests by name. A failure affects one image on one engine."""
    outcome = Outcome()
    for engine, client in engines.items():
        for name, digest in images.items():
            try:
                if load(digest, {engine: client}, unavailable, check):
                    outcome.changes.append(f"load {digest} for {engine}")
            except (Refusal, OSError) as error:
                reason = f"{engine} could not load the {name} image: {error}"
                outcome.unavailable[f"image:{name}:{engine}"] = reason
                if name == paths.STANDARD_IMAGE:
                    # Without that one, none of the engine's stacks can be proven.
                    break
    return outcome


def _verify(digest: str) -> None:
    archive = paths.image_archive(digest)
    if not archive.exists():
        raise Refusal(f"{archive} did not reach the host; check the room there")
    try:
        whole = content_digest(archive) == digest
    except (gzip.BadGzipFile, EOFError, zlib.error):
        whole = False
    if not whole:
        raise Refusal(f"{archive} is damaged; delete it and run the playbook again")


def _has_image(name: str, client: Sequence[str], digest: str) -> bool:
    engine = ENGINES[name]
    return not engine.is_stopped(client) and engine.has_image(client, digest)
