"""Asks for consent to what a lock would run as root, unless the operator's setup has it already.

Nothing tells a stranger's lock from one's own. So the question is about its content: a lock that
names only shipped pins, the inventory's own and cached images needs no consent.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Mapping

from testbed.host.engines import ENGINES
from testbed.host.model import Lock, LockedComponent, Pin, PinSet, Variant


def _effect(pin: Pin, arch: str | None) -> dict[str, object]:
    """What decides the programs that a pin installs on this architecture, and how they run."""
    effect: dict[str, object] = {key: value for key, value in pin.items() if value}
    for key in ("sizes", "near", "former", "locked", "digests"):
        effect.pop(key, None)
    # Every checked pin of Docker has that default.
    if effect.get("split_off") == ["docker-cli"]:
        del effect["split_off"]
    digests = [digest for key, digest in pin.get("digests", {}).items() if arch in (None, key)]
    return {**effect, "digests": digests} if digests else effect


def is_shipped(name: str, pin: Pin, arch: str | None, sets: Mapping[str, PinSet]) -> bool:
    """Whether one of the testbed's own pin sets has this pin."""
    for each in sets.values():
        for group in (each["components"], each.get("amd64", {}), each.get("arm64", {})):
            own = group.get(name, {})
            candidates = filter(None, (own, own.get("near"), own.get("former")))
            if any(_effect(candidate, arch) == _effect(pin, arch) for candidate in candidates):
                return True
    return False


def describe(name: str, pin: Pin, arch: str | None, packages: Mapping[str, str]) -> str:
    """A component as a consent list shows it. JSON escapes any control character."""
    effect = _effect(pin, arch)
    if packages:
        effect["revisions"] = packages
    return f"component {name}: {json.dumps(effect)}"


def _has_usual_packages(name: str, component: LockedComponent) -> bool:
    """Whether it names no package but those of its pin, and an engine's known helpers."""
    pin = component["pin"]
    helpers = ENGINES[name].helpers if name in ENGINES else ()
    usual = {pin.get("package"), *pin.get("split_off", ()), *helpers}
    return component.get("packages", {}).keys() <= usual


def _same_variant(one: Variant, other: Variant | None) -> bool:
    if other is None:
        return False
    return {k: v for k, v in one.items() if v} == {k: v for k, v in other.items() if v}


def _news(
    lock: Lock, own: Mapping[str, Pin], known: Mapping[str, Variant], sets: Mapping[str, PinSet]
) -> Iterator[str]:
    """A line for each thing in the lock that the operator's own setup does not have."""
    for host in lock["hosts"].values():
        arch = host["arch"]
        for name, component in host["components"].items():
            pin = component["pin"]
            is_own = name in own and _effect(own[name], arch) == _effect(pin, arch)
            is_known = is_own or is_shipped(name, pin, arch, sets)
            if not is_known or not _has_usual_packages(name, component):
                yield describe(name, pin, arch, component.get("packages", {}))
        for name, variant in host["variants"].items():
            if not _same_variant(variant, known.get(name)):
                yield f"variant {name}: {json.dumps(variant)}"
    for archive in lock["archives"].values():
        yield f"every program in the image {json.dumps(archive)}"


def request(
    lock: Lock,
    own: Mapping[str, Pin],
    known: Mapping[str, Variant],
    sets: Mapping[str, PinSet],
) -> str | None:
    """The list of what needs consent, or None if nothing does.

    `own` and `known` are the inventory's pins and the variants that it can use.
    """
    lines = "".join(f"  - {line}\n" for line in dict.fromkeys(_news(lock, own, known, sets)))
    if not lines:
        return None
    return (
        f"the lock of {lock['run']} would have the testbed download, install and run as root what "
        f"neither its pin sets nor your inventory have:\n{lines}"
    )


def token(content: Mapping[str, object]) -> str:
    """The consent token for a lock's content. It stops matching when that changes."""
    return "lock-" + hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]
