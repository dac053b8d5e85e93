"""Terms: one side of a claim, or one entry of a figure, resolved to a stack and its cases."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from testbed.config.source import Node
from testbed.host import workloads
from testbed.host.common.names import unknown

# What a study has said of a term so far. A later entry replaces an earlier one.
Selection = Mapping[str, Node]
_OWN_KEYS = ("experiment", "metric", "stack")


def selection(node: Node | None) -> dict[str, Node]:
    return node.named(str) if node else {}


def _spelt(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _setting(case: Mapping[str, Any], key: str) -> str:
    return _spelt(case["storage"] if key == "storage" else case["params"].get(key))


class Terms:
    def __init__(
        self,
        cases: Sequence[Mapping[str, Any]],
        names: Mapping[str, Sequence[str]],
        absent: Mapping[str, str],
    ) -> None:
        self._cases, self._names, self._absent = cases, names, absent
        self.names = [*names, *absent]
        self._published: dict[tuple[object, ...], tuple[float, str | None]] = {}

    def _matching(self, chosen: Selection, at: Node) -> list[int]:
        if "experiment" not in chosen:
            raise at.error("the key 'experiment' is missing; give it here, or under `of`")
        known = {case["experiment"] for case in self._cases if "experiment" in case}
        name = chosen["experiment"].name("experiment", known)
        found = [n for n, case in enumerate(self._cases) if case.get("experiment") == name]
        for key, node in chosen.items():
            if key not in _OWN_KEYS:
                wanted = self._wanted(key, node, found)
                found = [n for n in found if _setting(self._cases[n], key) in wanted]
        return found

    def _wanted(self, key: str, node: Node, among: Sequence[int]) -> list[str]:
        first = self._cases[among[0]]
        params = workloads.of(first).params
        if key != "storage" and key not in first["params"]:
            raise node.error(unknown("key", key, [*_OWN_KEYS, "storage", *first["params"]]))
        offered = {_setting(self._cases[n], key) for n in among}
        read = params[key].read if key in params else _spelt
        wanted = node.axis(lambda item: _spelt(item.read(read)))
        for value in sorted({*wanted} - offered):
            raise node.error(unknown(f"{key} of this experiment:", value, offered))
        return wanted

    def values_of(self, key: str, chosen: Selection, at: Node) -> list[Node]:
        """Each value that a parameter takes among the selected cases, in the suite's order."""
        cases = [self._cases[n] for n in self._matching(chosen, at)]
        if key in chosen:
            return chosen[key].items()
        values = dict.fromkeys(_setting(case, key) for case in cases)
        return [Node(value, at.file, at.line, at.key) for value in values]

    def resolve(self, chosen: Selection, at: Node, arch: str | None) -> dict[str, Any]:
        found = self._matching(chosen, at)
        for key in sorted({*_OWN_KEYS} - chosen.keys()):
            raise at.error(f"the key {key!r} is missing; give it here, or under `of`")
        name = chosen["stack"].name("name of a stack", self.names)
        stacks = [
            stack
            for stack in self._names.get(name, ())
            if all(stack in self._cases[n].get("stacks", [stack]) for n in found)
        ]
        if name not in self._absent and len(stacks) != 1:
            raise at.error(f"{len(stacks)} of the stacks named {name} run this; mend `names`")
        term = {
            "name": name,
            "stack": stacks[0] if stacks else None,
            "absent": self._absent.get(name),
            "metric": chosen["metric"].axis(lambda item: item.read(str)),
            "cases": found,
            "where": {
                key: ",".join(_spelt(item.value) for item in node.items())
                for key, node in chosen.items()
                if key not in _OWN_KEYS
            },
        }
        value, doubt = self._published.get(_key(term, arch), (None, None))
        return {**term, "published": value, "doubt": doubt}

    def publish(
        self, term: Mapping[str, Any], arch: str | None, value: float, doubt: str | None
    ) -> None:
        """From now on, that term has this published value."""
        self._published[_key(term, arch)] = (value, doubt)


def _key(term: Mapping[str, Any], arch: str | None) -> tuple[object, ...]:
    return (arch, term["name"], *sorted(term["metric"]), *term["cases"])
