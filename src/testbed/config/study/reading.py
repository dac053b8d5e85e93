"""Reading a suite's `study`: its setups and figures, and then its claims."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from testbed.config.source import Node, text
from testbed.host import workloads
from testbed.host.common import units
from testbed.host.common.names import unknown

from . import claims
from .terms import Selection, Terms, selection

_KEYS = ("reference", "names", "absent", "setups", "differences", "figures", "claims")
_FACTS = {
    **dict.fromkeys(("cpu", "board", "storage", "system", "kernel"), text),
    "cpus": units.count,
    "memory": units.size,
    "virtual": units.switch,
}
_FIGURE = ("title", "arch", "doubt", "of", "unit", "scale", "columns", "chart", "rows")
_ROW = ("label", "of", "unit", "scale", "values")


def read(
    node: Node,
    stacks: Collection[str],
    cases: Sequence[Mapping[str, Any]],
    stand_ins: Collection[str],
) -> dict[str, Any]:
    fields = node.fields(_KEYS)
    node.require("reference", "claims")
    names = {
        name: entry.axis(lambda item: item.name("stack of this suite:", stacks))
        for name, entry in selection(fields.get("names")).items()
    }
    absent = {name: entry.read(str) for name, entry in selection(fields.get("absent")).items()}
    terms = Terms(cases, names or {stack: [stack] for stack in stacks}, absent)

    def listed(key: str) -> list[Node]:
        return fields[key].items() if key in fields else []

    return {
        "reference": fields["reference"].read(str),
        "setups": [_setup(each) for each in listed("setups")],
        "differences": [_difference(each) for each in listed("differences")],
        "figures": [_figure(each, terms) for each in listed("figures")],
        "claims": claims.read(fields["claims"], terms, stand_ins),
    }


def settings(case: Mapping[str, Any]) -> dict[str, Any]:
    """All of a case that a paper may state."""
    found = {key: case[key] for key in ("storage", "cache", "repetitions") if case.get(key)}
    limits = {f"resources.{key}": value for key, value in case["resources"].items()}
    return {**case["params"], **found, **limits}


def stated(fields: Mapping[str, Node], case: Mapping[str, Any]) -> dict[str, Any]:
    """What the paper states: all that the suite spells out, unless `published` says otherwise."""
    every = settings(case)
    spelt = {*fields, *(f"resources.{key}" for key in case["resources"])}
    spelt.update(fields["params"].named(str) if "params" in fields else ())
    found = {key: value for key, value in every.items() if key in spelt}
    if "published" in fields:
        for key, node in fields["published"].named(str).items():
            if key not in {*every, *workloads.of(case).params}:
                raise node.error(unknown("setting", key, every))
            found[key] = node.value and node.read(str)
    return {key: value for key, value in found.items() if value is not None}


def _setup(node: Node) -> dict[str, Any]:
    fields = node.fields((*_FACTS, "arch", "versions"))
    versions = selection(fields.get("versions"))
    return {
        "arch": claims.arch_of(fields.get("arch")),
        **{key: fields[key].read(reader) for key, reader in _FACTS.items() if key in fields},
        "versions": {name: entry.read(text) for name, entry in versions.items()},
    }


def _difference(node: Node) -> dict[str, str]:
    keys = ("what", "published", "here")
    fields = node.fields(keys)
    node.require(*keys)
    return {key: fields[key].read(str) for key in keys}


def _figure(node: Node, terms: Terms) -> dict[str, Any]:
    fields = node.fields(_FIGURE)
    node.require("title", "columns", "rows")
    figure: dict[str, Any] = {
        "title": fields["title"].read(str),
        "arch": claims.arch_of(fields.get("arch")),
        "doubt": fields["doubt"].read(str) if "doubt" in fields else None,
        "chart": fields["chart"].name("chart", ("curves", "bars")) if "chart" in fields else None,
    }
    columns = fields["columns"].items()
    rows = [_row(row, fields, columns, figure, terms) for row in fields["rows"].items()]
    if figure["chart"] == "curves" and len({(row["unit"], row["scale"]) for row in rows}) > 1:
        raise fields["chart"].error("the rows of curves need one unit; give it to the figure")
    return {**figure, "rows": rows}


def _row(
    node: Node, above: Selection, columns: Sequence[Node], figure: Mapping[str, Any], terms: Terms
) -> dict[str, Any]:
    own = node.fields(_ROW)
    node.require("label")
    fields = {**above, **own}
    scale = fields["scale"].read(units.number) if "scale" in fields else 1
    values = own["values"].items() if "values" in own else [Node(None, node.file)] * len(columns)
    if len(values) != len(columns):
        raise own["values"].error(f"give {len(columns)} values, with ~ for one that is unpublished")
    chosen, entries = {**selection(above.get("of")), **selection(own.get("of"))}, []
    for column, value in zip(columns, values, strict=True):
        term = terms.resolve({**chosen, "stack": column}, node, figure["arch"])
        if value.value is not None:
            term["published"] = value.read(units.number) * scale
            terms.publish(term, figure["arch"], term["published"], figure["doubt"])
        entries.append(term)
    unit = fields["unit"].read(str) if "unit" in fields else ""
    return {"label": own["label"].read(str), "unit": unit, "scale": scale, "terms": entries}
