"""Exporting a run in the JSON format of the benchmark tool TouchStone.

Only the cases that have the parameters of one of its benchmarks are exported.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from statistics import fmean
from typing import TypedDict

from testbed.config import suite, touchstone
from testbed.config.source import Node
from testbed.config.touchstone import Label
from testbed.host.common.errors import Refusal
from testbed.host.common.names import CONTROL, unknown
from testbed.results.samples import Sample
from testbed.results.summary import Analysis
from testbed.store import schema

_HANDLERS = {"gvisor": "runsc"}


class BenchmarkResult(TypedDict):
    """The values of one TouchStone benchmark under one stack. Part of `StackResults`."""

    name: str
    # The mean of each of TouchStone's labels.
    aggregated: dict[str, float]
    # The values of each block, by label.
    reports: list[dict[str, float]]


class StackResults(TypedDict):
    """One stack's entry in TouchStone's JSON."""

    # TouchStone's names for the engine and the runtime.
    cri: str
    oci: str
    results: list[BenchmarkResult]


def _value(analysis: Analysis, sample: Sample, label: Label) -> float | None:
    if label.latency and analysis.results.folder:
        # sysbench prints these milliseconds with two decimals, too few to keep as a metric.
        text = schema.contents(analysis.results.raw(sample, ".stdout")).decode(errors="replace")
        found = re.search(rf"^ +{label.latency}: +(\d+\.\d+)$", text, re.M)
        return float(found[1]) if found else None
    whole = not label.latency and all(name in sample.values for name in label.metrics)
    return sum(sample.values[name] for name in label.metrics) if whole else None


def _blocks(analysis: Analysis, host: str, stack: str, label: Label) -> dict[int, float]:
    (planned,) = suite.cases_of(Node(label.entry, "TouchStone"))
    values = {
        sample.block: _value(analysis, sample, label)
        for case, cells in analysis.cases.items()
        if case.host == host and case.follows(planned)
        for cell in cells
        if cell.stack == stack
        for sample in cell.ok
    }
    return {block: value for block, value in values.items() if value is not None}


def _result(name: str, by_label: Mapping[str, Mapping[int, float]]) -> BenchmarkResult:
    blocks = sorted({block for values in by_label.values() for block in values})
    return {
        "name": name,
        "aggregated": {k: fmean(values.values()) for k, values in by_label.items() if values},
        "reports": [{k: v[block] for k, v in by_label.items() if block in v} for block in blocks],
    }


def as_json(analysis: Analysis, host: str | None) -> list[StackResults]:
    """Return one host's results in TouchStone's format. A run of several hosts needs `host`."""
    hosts = [*dict.fromkeys(case.host for case in analysis.cases)]
    if host is None and len(hosts) > 1:
        raise Refusal(f"TouchStone's format has one host; choose of {', '.join(hosts)} with --host")
    if host is not None and host not in hosts:
        raise Refusal(f"--host: {unknown('host', host, hosts)}")
    host, entries = host or next(iter(hosts), ""), []
    for stack in (stack for stack in analysis.stacks if not stack.endswith(CONTROL)):
        results = [
            _result(name, {key: _blocks(analysis, host, stack, v) for key, v in labels.items()})
            for name, labels in touchstone.BENCHMARKS.items()
        ]
        engine, _, variant = stack.rpartition("/")
        cri, oci = engine or stack, _HANDLERS.get(variant, variant)
        if measured := [result for result in results if result["reports"]]:
            entries.append(StackResults(cri=cri, oci=oci, results=measured))
    if not entries:
        raise Refusal(
            "no sample has the parameters of a TouchStone benchmark; run one of its configuration "
            "files as the suite, without testbed_scale"
        )
    return entries
