"""Stand-ins: what a suite accepts in the place of something that a host lacks, by consent."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from testbed.host import workloads
from testbed.host.common import units
from testbed.host.common.names import unknown
from testbed.host.engines import ENGINES

from .source import Node
from .storage_names import STORAGES

_OF_STACKS = ("engine", "variant")
# By the name of what is replaced: its `kind`, and what to `use` or, on a host, the `stacks` used.
StandIns = Mapping[str, Mapping[str, Any]]


def consent(setting: Node) -> bool | list[str]:
    """`testbed_stand_ins`: true for those that a host needs, or the names of some to use anyway."""
    if isinstance(setting.value, list):
        return [item.read(str) for item in setting.items()] if setting.value else False
    try:
        return units.switch(setting.value)
    except ValueError:
        return [name.strip() for name in setting.read(str).split(",")]


def declared(
    setting: Node, stacks: Sequence[str], cases: Sequence[Mapping[str, Any]], known: StandIns
) -> dict[str, dict[str, Any]]:
    """A suite's `stand_ins`, checked. `known` are the variants."""
    found = {}
    params = {key for case in cases for key in case["params"]}
    for name, node in setting.named(str).items():
        fields = node.fields((*_OF_STACKS, "storage", *params), "kind of stand-in")
        if len(fields) != 1:
            raise node.error("give one of engine, variant, storage or a parameter")
        ((kind, entry),) = fields.items()
        if kind in _OF_STACKS:
            present = {stack.rpartition("/")[0 if kind == "engine" else 2] for stack in stacks}
        else:
            present = {str(_setting(case, kind)) for case in cases}
        if name not in present:
            raise node.error(unknown(f"{kind} of this suite:", name, present))
        found[name] = {"kind": kind, "use": _uses(name, kind, entry, cases, known)}
    return found


def _uses(
    name: str, kind: str, entry: Node, cases: Sequence[Mapping[str, Any]], known: StandIns
) -> list[str]:
    if kind == "engine":
        engines = [each for each, engine in ENGINES.items() if engine.component]
        return entry.axis(lambda item: item.name("engine", engines))
    if kind == "variant":
        other = entry.name("variant", known)
        if known[other].get("runtime") != known.get(name, {}).get("runtime"):
            raise entry.error(f"{other} is another runtime than {name}; a stand-in never is")
        return [other]
    if kind == "storage":
        return [entry.name("storage", STORAGES)]
    case = next(case for case in cases if str(_setting(case, kind)) == name)
    params = workloads.of(case).params
    if kind not in ("program", "client") or kind not in params:
        raise entry.error("of the parameters, only a `program` and a `client` can have one")
    return [entry.read(params[kind].read)]


def _setting(case: Mapping[str, Any], kind: str) -> object:
    return case["storage"] if kind == "storage" else case["params"].get(kind)


def _candidates(stack: str, name: str, entry: Mapping[str, Any]) -> list[str]:
    engine, slash, variant = stack.rpartition("/")
    if entry["kind"] == "engine":
        return [f"{other}/{variant}" for other in entry["use"] if engine == name]
    return [f"{engine}{slash}{other}" for other in entry["use"] if variant == name]


def choose(
    suite: Mapping[str, Any],
    allowed: bool | Collection[str],
    runs_stack: Callable[[str], bool],
    runs_case: Callable[[Mapping[str, Any]], bool],
) -> tuple[dict[str, dict[str, Any]], list[str]]:
    """The stand-ins that one host uses, and the names of those that would help it with consent."""
    chosen: dict[str, dict[str, Any]] = {}
    offered = []
    for name, entry in suite.get("stand_ins", {}).items():
        if entry["kind"] in _OF_STACKS:
            stacks = [in_stack(stack, chosen)[0] for stack in suite["stacks"]]
            # All of an engine's stacks move together, so that they stay comparable.
            pairs = ((s, next(filter(runs_stack, _candidates(s, name, entry)), "")) for s in stacks)
            found = {"kind": entry["kind"], "stacks": {old: new for old, new in pairs if new}}
            possible = bool(found["stacks"])
            helps = not all(map(runs_stack, found["stacks"]))
        else:
            found = dict(entry)
            cases = [(case, *in_case(case, {name: entry})) for case in suite["cases"]]
            possible = True
            helps = any(used and runs_case(new) and not runs_case(old) for old, new, used in cases)
        forced = not isinstance(allowed, bool) and name in allowed
        if (helps and allowed is True) or (possible and forced):
            chosen[name] = found
        elif helps:
            offered.append(name)
    return chosen, offered


def in_stack(stack: str, chosen: StandIns) -> tuple[str, list[str]]:
    """The stack that runs in its place, and the stand-ins that lead there."""
    names = []
    for name, entry in chosen.items():
        if stack in entry.get("stacks", {}):
            stack = entry["stacks"][stack]
            names.append(name)
    return stack, names


def in_case(case: Mapping[str, Any], chosen: StandIns) -> tuple[dict[str, Any], list[str]]:
    found, names = dict(case), []
    for name, entry in chosen.items():
        kind = entry["kind"]
        if "use" in entry and _setting(found, kind) == name:
            names.append(name)
            if kind == "storage":
                cache = None if entry["use"][0].endswith("tmpfs") else found["cache"] or "cold"
                found.update(storage=entry["use"][0], cache=cache)
            else:
                found["params"] = {**found["params"], kind: entry["use"][0]}
    if "stacks" in case:
        found["stacks"] = in_stacks(case["stacks"], chosen)
    return found, names


def in_stacks(stacks: Sequence[str], chosen: StandIns) -> list[str]:
    return list(dict.fromkeys(in_stack(stack, chosen)[0] for stack in stacks))


def in_suite(suite: Mapping[str, Any], chosen: StandIns) -> dict[str, Any]:
    return {
        **suite,
        "stacks": in_stacks(suite["stacks"], chosen),
        "baseline": in_stack(suite["baseline"], chosen)[0],
        "cases": [in_case(case, chosen)[0] for case in suite["cases"]],
    }


def of(host: Mapping[str, Any]) -> StandIns:
    found: StandIns = host.get("stand_ins", {})
    return found


def used(entry: Mapping[str, Any]) -> str:
    part = 0 if entry["kind"] == "engine" else 2
    stacks = (stack.rpartition("/")[part] for stack in entry.get("stacks", {}).values())
    return " and ".join(entry.get("use") or dict.fromkeys(stacks))


def describe(name: str, entry: Mapping[str, Any]) -> str:
    return f"{used(entry)} for {name}"
