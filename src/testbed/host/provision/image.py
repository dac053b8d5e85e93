"""Giving a workload image to the engines."""

from __future__ import annotations

import gzip
from pathlib import Path
from typing import Any, Collection, Mapping, Sequence

from .. import files, layout
from ..engines import ENGINES
from ..errors import Refusal
from . import docker_config


def content_digest(archive: Path) -> str:
    with gzip.open(archive) as stream:
        return files.stream_digest(stream)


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
