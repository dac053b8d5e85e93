"""Images that a suite names by reference. Preflight saves each as an archive in the cache."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TypedDict

from testbed.host.common import files
from testbed.host.common.errors import Refusal
from testbed.host.model.images import ImageReference

from .source import Node

_ARCHIVE = re.compile(r"^[./~]|\.(tar|tgz|txz|gz|xz|bz2)$")
_HOST = r"[A-Za-z0-9][A-Za-z0-9.-]*(:\d+)?/"
_PATH = r"[a-z0-9][a-z0-9._-]*(/[a-z0-9][a-z0-9._-]*)*"
_REFERENCE = re.compile(rf"({_HOST})?{_PATH}(:\w[\w.-]*)?(@sha256:[0-9a-f]{{64}})?", re.ASCII)
_HOW = "playbooks/preflight.yml pulls it"


class PullRecord(TypedDict):
    """The cache's record of the image that a reference last stood for."""

    file: str
    registry_digests: list[str]


class Pulled(str):
    """A reference in a suite, with the cache's record of it."""

    record: PullRecord


class NotPulled(Refusal):
    """The suite names an image that is not in the cache yet."""


def arch_of(fields: Mapping[str, Node]) -> str | None:
    """The architecture that an entry asks of its image, if any."""
    return fields["arch"].name("architecture", ("amd64", "arm64")) if "arch" in fields else None


def path_of(image: Node) -> Path:
    """The file that an `image` names, relative to its suite."""
    return (Path(image.file).parent / os.path.expanduser(str(image.value))).absolute()


def registry_of(name: str) -> str:
    """The host of a reference's registry."""
    first, slash, _ = name.partition("/")
    return first if slash and (re.search(r"[.:]", first) or first == "localhost") else "docker.io"


def folder(cache_dir: str) -> Path:
    """The cache's folder for saved images and their records."""
    return Path(cache_dir, "pulled")


def record_file(cache_dir: str, reference: ImageReference) -> Path:
    """The path of a reference's `PullRecord`."""
    key = hashlib.sha256(f"{reference['name']} {reference['arch']}".encode()).hexdigest()
    return folder(cache_dir) / f"{key[:16]}.json"


def recorded(cache_dir: str, reference: ImageReference) -> PullRecord | None:
    """The cache's record of a reference, or None if that or its archive is missing."""
    text = files.read_text(record_file(cache_dir, reference))
    record: PullRecord | None = json.loads(text) if text else None
    return record if record and Path(record["file"]).is_file() else None


def _entries(top: Node) -> Iterator[tuple[Node, ImageReference]]:
    """Each entry of a suite whose image is a reference. The suite's reader checks all else."""
    listed = top.value.get("workloads") if isinstance(top.value, Mapping) else None
    for entry in top.fields(top.value)["workloads"].items() if listed else ():
        name = entry.value.get("image") if isinstance(entry.value, Mapping) else None
        if not isinstance(name, str) or name.startswith("builtin:"):
            continue
        fields = entry.fields(entry.value)
        if _ARCHIVE.search(name) or os.path.isfile(path_of(fields["image"])):
            continue
        if re.search(r"://|@.*/", name):
            raise fields["image"].error(
                "write a reference as HOST/NAME:TAG, and put its password in testbed_registries"
            )
        if _REFERENCE.fullmatch(name):
            yield entry, {"name": str(name), "arch": arch_of(fields)}


def of_suite(top: Node) -> list[ImageReference]:
    """The references in a suite file's content, each once."""
    return list({(each["name"], each["arch"]): each for _, each in _entries(top)}.values())


def resolve(top: Node, cache_dir: str | None) -> None:
    """Replace each reference in a suite file's content with a `Pulled`, or raise NotPulled."""
    for entry, reference in _entries(top):
        record = recorded(cache_dir, reference) if cache_dir else None
        if not record:
            message = f"{reference['name']} is no file, and has not been pulled; {_HOW}"
            raise NotPulled(str(entry.fields(entry.value)["image"].error(message)))
        pulled = Pulled(reference["name"])
        pulled.record = record
        # ruamel.yaml would turn a string that replaces a quoted one into its own type.
        entry.value["image"] = None
        entry.value["image"] = pulled
