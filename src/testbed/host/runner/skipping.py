"""Why a stack or cell is not measured: its host cannot run it, or it should have run and broke."""

from __future__ import annotations

import re
from typing import Any, Iterable, Mapping, NamedTuple

from .. import workloads
from ..common.paths import STANDARD_IMAGE
from ..workloads import served

# Ids of containers and the like, which differ each time that one cause is reported.
_ID = re.compile(r"\b[0-9a-f]{8,}\b")


class Skip(NamedTuple):
    reason: str
    broken: bool

    def record(self) -> dict[str, Any]:
        """Its keys in host.json and samples.jsonl."""
        record: dict[str, Any] = {"status": "skipped", "reason": self.reason}
        if self.broken:
            record["broken"] = True
        return record


def gist(reason: str) -> str:
    """What two reports of one cause have in common."""
    return _ID.sub("", reason)


def _image_keys(image: str, engine: str) -> list[str]:
    return [f"image:{image}", f"image:{image}:{engine}"]


def _first(keys: Iterable[str], unavailable: Mapping[str, str]) -> Skip | None:
    return next((Skip(unavailable[key], True) for key in keys if key in unavailable), None)


def of_stack(
    stack: Mapping[str, Any], unavailable: Mapping[str, str], no_kvm: str | None = None
) -> Skip | None:
    """What is known before the proof, which needs the standard image.

    `unavailable` is what provisioning could not supply. A limit of the host comes first: fixing
    the other would not help.
    """
    if stack["skip"]:
        return Skip(stack["skip"], False)
    if stack["needs_kvm"] and no_kvm:
        return Skip(no_kvm, False)
    parts = [part["name"] for part in stack["components"].values()]
    return _first([*parts, *_image_keys(STANDARD_IMAGE, stack["engine"])], unavailable)


def for_want_of_image(
    case: Mapping[str, Any], stack: Mapping[str, Any], plan: Mapping[str, Any]
) -> Skip | None:
    """Some cases need their image under `native` too: for a client, or for system calls' names."""
    workload = workloads.of(case)
    keys = _image_keys(case["image"], stack["engine"])
    if workload.traces or workload.client(case["params"]) == served.ON_HOST:
        keys += _image_keys(case["image"], plan["native"]["engine"])
    return _first(keys, plan.get("unavailable", {}))


def line(names: Iterable[str], skip: Skip) -> str:
    return f"{', '.join(names)}: {'BROKEN' if skip.broken else 'cannot run here'}: {skip.reason}"


def announce(skips: Iterable[tuple[str, Skip]]) -> list[str]:
    """One line for each reason, with the names that share it. What is broken comes last."""
    names: dict[Skip, dict[str, None]] = {}
    for name, skip in sorted(skips, key=lambda entry: entry[1].broken):
        names.setdefault(skip, {})[name] = None
    return [line(group, skip) for skip, group in names.items()]


class Reasons:
    """The reasons that the progress has shown, so that it shows each once."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}

    def once(self, stack: str, reason: str) -> str:
        """The reason, or where it stands already."""
        first = self._first.get(gist(reason))
        if first is None:
            self._first[gist(reason)] = stack
            return reason
        return "as before" if first == stack else f"as for {first}"
