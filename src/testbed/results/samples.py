"""Samples in memory. What they share is held once, so that a hundred thousand fit."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from sys import intern
from typing import Any

from testbed.host.common.names import case_label
from testbed.host.workloads import WORKLOADS

# What makes two samples measurements of the same thing, apart from their stack.
CASE_KEYS = ("host", "workload", "params", "storage", "cache", "resources", "image")
# Of a sample's evidence, what the summary and the report use.
_EVIDENCE = ("host_cpu", "event", "programs", "series")


def case_key(record: Mapping[str, Any], keys: tuple[str, ...] = CASE_KEYS) -> str:
    return json.dumps([record[key] for key in keys], sort_keys=True)


def kept(record: Mapping[str, Any]) -> dict[str, Any]:
    evidence = record.get("evidence", {})
    return {key: evidence[key] for key in _EVIDENCE if evidence.get(key)}


@dataclass(eq=False)
class Case:
    fields: Mapping[str, Any]
    # Each metric's unit, and which way is better.
    kinds: dict[str, tuple[str, str]] = field(default_factory=dict)
    # The metrics that the suite names, for a workload of its own.
    own: tuple[str, ...] = ()

    @property
    def host(self) -> str:
        return str(self.fields["host"])

    @property
    def label(self) -> str:
        return case_label(self.fields)

    def follows(self, planned: Mapping[str, Any]) -> bool:
        """Whether it is that case of a suite, which may have left `auto` and `own` to the host."""
        fields, params = self.fields, planned["params"]
        return (
            all(planned[key] == fields[key] for key in ("workload", "cache", "resources"))
            and params.keys() == fields["params"].keys()
            and all(value in ("auto", fields["params"][key]) for key, value in params.items())
            and planned["storage"] in ("own", fields["storage"])
        )

    @property
    def area(self) -> str:
        workload = WORKLOADS.get(self.fields["workload"])
        return workload.area if workload else str(self.fields["workload"])

    @property
    def headline(self) -> str | None:
        workload = WORKLOADS.get(self.fields["workload"])
        wanted = (workload.lead(self.fields["params"]),) if workload else self.own
        return next((name for name in (*wanted, *self.kinds) if name in self.kinds), None)


@dataclass(slots=True)
class Sample:
    case: Case
    stack: str
    block: int
    status: str
    flags: tuple[str, ...]
    # Empty unless it is ok.
    values: dict[str, float]
    reason: str | None
    repeated: bool
    raw: str | None
    evidence: dict[str, Any]
    file: str
    line: int
    # Skipped, although it should have run.
    broken: bool = False

    @classmethod
    def of(cls, record: Mapping[str, Any], case: Case, file: str, line: int) -> Sample:
        metrics = record["metrics"] if record["status"] == "ok" else {}
        return cls(
            case=case,
            stack=intern(record["stack"]),
            block=int(record["block"]),
            status=intern(record["status"]),
            flags=tuple(map(intern, record["flags"])),
            values={intern(name): float(metric["value"]) for name, metric in metrics.items()},
            reason=record.get("reason"),
            repeated="repeated" in record,
            raw=record.get("raw"),
            evidence=kept(record),
            file=file,
            line=line,
            broken="broken" in record,
        )
