"""Loading the workload images into the engines."""

from __future__ import annotations

import gzip
import json
import zlib
from pathlib import Path
from typing import Collection, Mapping, Sequence

from ..common import files, paths
from ..common.errors import Refusal
from ..common.outcome import Outcome
from ..engines import ENGINES
from ..model import (
    EngineClient,
    Stack,
)

# The digests of the images that were provisioned last, by name.
_NAMES = paths.IMAGES / "names.json"


def _names() -> dict[str, str]:
    names: dict[str, str] = json.loads(files.read_text(_NAMES) or "{}")
    return names


def on_host(name: str) -> str | None:
    """The digest of the host's image with this name, or None if it has none."""
    digest = _names().get(name)
    return digest if digest and paths.image_archive(digest).exists() else None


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


def load_for(stack: Stack, digest: str) -> None:
    """Load the image into a stack's engine, if that lacks it."""
    load(digest, {stack["engine"]: {"argv": stack["client"], "needs": []}}, (), check=False)


def load_all(
    images: Mapping[str, str],
    engines: Mapping[str, EngineClient],
    unavailable: Collection[str],
    check: bool,
) -> Outcome:
    """Load `images`, which are digests by name. A failure affects one image on one engine."""
    outcome, known = Outcome(), _names()
    renamed = [name for name, digest in images.items() if known.get(name) != digest]
    for engine, client in engines.items():
        for name, digest in images.items():
            try:
                loaded = load(digest, {engine: client}, unavailable, check)
                if loaded:
                    outcome.changes.append(f"load {digest} for {engine}")
                usable = not check and not {*client["needs"]} & {*unavailable}
                if name == paths.STANDARD_IMAGE and usable and (loaded or name in renamed):
                    ENGINES[engine].alias_image(client["argv"], digest, "latest")
            except (Refusal, OSError) as error:
                reason = f"{engine} could not load the {name} image: {error}"
                outcome.unavailable[f"image:{name}:{engine}"] = reason
                if name == paths.STANDARD_IMAGE:
                    # Without that one, none of the engine's stacks can be proven.
                    break
    if renamed:
        outcome.changes.append(f"list the image {', '.join(renamed)} in {_NAMES}")
        if not check:
            paths.IMAGES.mkdir(exist_ok=True)
            files.write_json(_NAMES, {**known, **images})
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
