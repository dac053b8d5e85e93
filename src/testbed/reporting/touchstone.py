"""A run as TouchStone's JSON: the cases that have the parameters of one of its benchmarks."""

from __future__ import annotations

import re
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from testbed.config import suite, touchstone
from testbed.config.source import Node
from testbed.config.touchstone import Label
from testbed.host.common.errors import Refusal
from testbed.host.common.names import CONTROL, unknown
from testbed.results.samples import Sample
from testbed.results.summary import Analysis
from testbed.store import schema

_HANDLERS = {"gvisor": "runsc"}


def _value(analysis: Analysis, sample: Sample, label: Label) -> float | None:
    if label.latency and analysis.results.folder:
        # In milliseconds, with the two decimals that are too few for a metric.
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


def _result(name: str, by_label: Mapping[str, Mapping[int, float]]) -> dict[str, Any]:
    blocks = sorted({block for values in by_label.values() for block in values})
    return {
        "name": name,
        "aggregated": {k: fmean(values.values()) for k, values in by_label.items() if values},
        "reports": [{k: v[block] for k, v in by_label.items() if block in v} for block in blocks],
    }


def as_json(analysis: Analysis, host: str | None) -> list[dict[str, Any]]:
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
        names = {"cri": engine or stack, "oci": _HANDLERS.get(variant, variant)}
        if measured := [result for result in results if result["reports"]]:
            entries.append({**names, "results": measured})
    if not entries:
        raise Refusal(
            "no sample has the parameters of a TouchStone benchmark; run one of its configuration "
            "files as the suite, without testbed_scale"
        )
    return entries
