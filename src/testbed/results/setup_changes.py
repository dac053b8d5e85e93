"""Finding the hardware, versions and settings that differ between a host's two runs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TypedDict

from testbed.host.model import HostRecord, StackRecord, Storage

from .reading import Results, governor_in_force

_STACK_FACTS = ("platform", "flags", "settings", "kernel", "unplaced")
_PLACEMENT_FACTS = ("cpus", "mems", "client", "runner")
# Earlier releases did not record these.
_NEWER_STACK_FACTS = ("storage_driver", "apparmor", "guest")
# Parts of host.json, which are only compared and printed.
_Facts = Mapping[str, object]


class SetupChange(TypedDict):
    """One fact about a host that differs between two runs."""

    # Its name in the later run.
    host: str
    # A dotted path such as kernel.release.
    what: str
    # Any JSON value but an object. None if that run lacks the fact.
    before: object
    after: object


def between(before: Results, after: Results, hosts: Mapping[str, str]) -> Iterator[SetupChange]:
    """List what differs between two runs. `hosts` maps each earlier name to the later one."""
    for old, new in hosts.items():
        was = _host_facts(before, old, after.hosts.get(new))
        now = _host_facts(after, new, before.hosts.get(old))
        if not was or not now:
            continue
        for key in {**was, **now}:
            if was.get(key) != now.get(key):
                yield SetupChange(host=new, what=key, before=was.get(key), after=now.get(key))


def _flatten(value: object, prefix: str) -> Iterator[tuple[str, object]]:
    if isinstance(value, Mapping):
        for key, each in value.items():
            yield from _flatten(each, f"{prefix}.{key}".lstrip("."))
    else:
        yield prefix, value


def _in_both(record: _Facts, other: _Facts, keys: Iterable[str]) -> dict[str, object]:
    """Pick the keys that both records have. A fact that only one run recorded is no change."""
    return {key: record[key] for key in keys if key in record and key in other}


def _storage_facts(storage: Storage, other: _Facts) -> _Facts:
    return {
        "source": storage.get("source"),
        "fstype": storage.get("fstype"),
        **_in_both(storage, other, ["drives"]),
    }


def _stack_facts(stack: StackRecord, other: _Facts) -> _Facts:
    facts = {
        **_in_both(stack, stack, _STACK_FACTS),
        **_in_both(stack, other, _NEWER_STACK_FACTS),
    }
    for role in ("engine", "runtime"):
        if role in stack:
            facts[role] = {key: value for key, value in stack[role].items() if key != "path"}
    return facts


def _host_facts(results: Results, name: str, other: HostRecord | None) -> _Facts:
    """Collect a host's facts by dotted path, to compare with `other`, its record in another run."""
    host, run = results.hosts.get(name), results.run
    if not host or not run or not other:
        return {}
    hardware = _in_both(host["hardware"], other["hardware"], host["hardware"])
    if "governor" in hardware:
        hardware["governor"] = governor_in_force(host)
    facts: dict[str, object] = {
        "hardware": hardware,
        "system": _in_both(host["system"], other["system"], host["system"]),
        "kernel": _in_both(host["kernel"], other["kernel"], host["kernel"]),
        "pin_set": host["pin_set"],
        "emulated": host["emulated"],
        "testbed": run["version"],
        "image": results.packages(host["image"]),
        # A run that does not record a placement had none, so that is a change.
        "placement": {k: v for k, v in host.get("placement", {}).items() if k in _PLACEMENT_FACTS},
        "tuning": {
            setting: outcome.get("reason") or outcome["wanted"]
            for setting, outcome in host.get("tuning", {}).items()
        },
        "storage": {
            key: _storage_facts(storage, other["storage"].get(key) or {})
            for key, storage in host["storage"].items()
        },
    }
    for key, stack in host["stacks"].items():
        facts[key] = _stack_facts(stack, other["stacks"].get(key) or {})
    return dict(_flatten(facts, ""))
