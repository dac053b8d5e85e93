"""Checks that the downloads fit in the control node's cache and on each host.

Only a certain shortage is an error. An estimated one is a warning, and a download of unknown size
is listed by name.
"""

from __future__ import annotations

import re
import shutil
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypedDict

from testbed.host.common.errors import Refusal
from testbed.host.model import Component, Plan, Settings, SurveyedFolder

from . import bundle, downloads, transfer
from .progress import size

# An estimate: gzip packs Go programs, which most of these are, to between a half and a third.
_EXPANSION = 3
_COMPRESSED = re.compile(r"\.(t?gz|t?bz2?|t?xz|t?zstd?)\b")


class Item(TypedDict):
    """A download that is missing from the cache or from a host. It passes between Ansible tasks."""

    name: str
    # Its name in the cache. Two components may come from one file.
    file: str
    # In bytes. None if it is unknown.
    size: int | None
    # The bytes that have arrived in the cache, or None if it is all there.
    fetched: int | None
    to_copy: bool
    to_unpack: bool
    compressed: bool


def _size(component: Component, arch: str, settings: Settings) -> int | None:
    origin = downloads.origin_of(component, arch, settings)
    for path in (downloads.cached(component, settings["cache_dir"]), origin.get("file")):
        if path and Path(path).is_file():
            return Path(path).stat().st_size
    if settings["bundle"]:
        return bundle.download_size(Path(settings["bundle"]), downloads.file_name(component))
    if component.get("size") or "url" not in origin:
        return component.get("size")
    return transfer.length(downloads.mirrored(origin["url"], settings["download_mirror"]))


def missing(plan: Plan, settings: Settings, on_host: Collection[str]) -> list[Item]:
    """The plan's downloads that still have to be fetched, copied or unpacked.

    `on_host` has the paths of the downloads and programs that already exist on the host.
    """

    def item(component: Component) -> Item:
        partial = downloads.partial(component, settings["cache_dir"])
        fetched: int | None = partial.stat().st_size if partial.exists() else 0
        if downloads.cached(component, settings["cache_dir"]).exists():
            fetched = None
        return Item(
            name=component["name"],
            file=downloads.file_name(component),
            size=_size(component, plan["arch"], settings),
            fetched=fetched,
            to_copy=component["download"] not in on_host,
            to_unpack=component["binary"] not in on_host,
            compressed=bool(_COMPRESSED.search(str(component["origin"]))),
        )

    with ThreadPoolExecutor(16) as pool:
        items = list(pool.map(item, plan["setup"]["downloads"]))
    return [
        each
        for each in items
        if each["fetched"] is not None or each["to_copy"] or each["to_unpack"]
    ]


def _amount(count: int, items: Sequence[Item]) -> str:
    unknown = sorted({each["name"] for each in items if each["size"] is None})
    if not unknown:
        return size(count)
    names = ", ".join(unknown)
    return f"{size(count)}, and an unknown size for {names}" if count else f"size unknown ({names})"


def check_host(items: Sequence[Item], folders: Mapping[str, SurveyedFolder]) -> list[str]:
    """Raise a Refusal if the downloads do not fit on a host, or else return lines to print.

    `folders` is from the host's survey.
    """
    items = [each for each in items if each["to_copy"] or each["to_unpack"]]
    if not items:
        return []
    copied = sum({each["file"]: each["size"] or 0 for each in items if each["to_copy"]}.values())
    unpacked = sum(
        (each["size"] or 0) * (_EXPANSION if each["compressed"] else 1)
        for each in items
        if each["to_unpack"]
    )
    state, prefix = folders["state"], folders["prefix"]
    if copied > state["free"]:
        largest = max(items, key=lambda each: each["size"] or 0)
        raise Refusal(
            f"the downloads need {size(copied)} in {state['path']}, which has "
            f"{size(state['free'])} free; make room there, or leave stacks out of the suite "
            f"({largest['name']} is the largest, at {size(largest['size'] or 0)})"
        )
    line = f"downloads to install: {_amount(copied, items)}"
    if unpacked:
        line += f"; unpacked, an estimated {size(unpacked)} more"
    lines = [line]
    left = prefix["free"] - (copied if state["device"] == prefix["device"] else 0)
    if unpacked > left:
        lines.append(
            f"{prefix['path']} will have only {size(left)} free for that; make room there, or "
            "the stacks whose components do not fit are skipped"
        )
    return lines


def check_cache(items: Sequence[Item], cache_dir: str) -> str | None:
    """Raise a Refusal if all hosts' downloads do not fit in the cache.

    Otherwise return a line with the amount to fetch, or None if there is nothing to fetch.
    """
    wanted = list({each["file"]: each for each in items if each["fetched"] is not None}.values())
    if not wanted:
        return None
    needed = sum(max((each["size"] or 0) - (each["fetched"] or 0), 0) for each in wanted)
    cache = Path(cache_dir).absolute()
    free = shutil.disk_usage(next(path for path in (cache, *cache.parents) if path.exists())).free
    if needed > free:
        raise Refusal(
            f"the downloads need {size(needed)} in {cache} on the control node, which has "
            f"{size(free)} free; make room there, or set testbed_cache_dir"
        )
    return f"To fetch into {cache} ({size(free)} free): {_amount(needed, wanted)}"
