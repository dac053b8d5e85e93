"""Translates the benchmarks and configuration files of TouchStone, a CRI benchmark tool.

Its benchmarks become workloads, and its configuration files become suites.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple, NotRequired, TypedDict

from testbed.host.common import units
from testbed.host.common.names import unknown
from testbed.host.model import CacheMode, Params, ParamValue, Resources, Variant

from .source import Node

_KEYS = ("cri", "oci", "filter", "runs", "output", "scale")
_ENGINES = ("containerd", "crio")
# TouchStone's runtime handlers whose variants have another name.
VARIANTS = {"runsc": "gvisor", "kata-runtime": "kata", "kata-qemu": "kata"}


class WorkloadEntry(TypedDict):
    """An entry under `workloads`, as it would be written in a suite file."""

    name: str
    params: NotRequired[Params]
    resources: NotRequired[Resources]
    storage: NotRequired[str]
    cache: NotRequired[CacheMode]


class Label(NamedTuple):
    """One figure that a TouchStone benchmark reports, and the workload that measures it here."""

    entry: WorkloadEntry
    # Metrics to add up, or the name of a line of sysbench's latencies.
    metrics: tuple[str, ...] = ("time",)
    latency: str | None = None


def _cpu(resources: Resources, **params: ParamValue) -> Label:
    params = {"max_prime": 20000, "events": 10000, **params}
    return Label({"name": "sysbench-cpu", "params": params, "resources": resources})


def _memory(total: str, latency: str | None = None) -> Label:
    entry: WorkloadEntry = {"name": "sysbench-memory", "params": {"bs": "1m", "total": total}}
    return Label(entry, latency=latency)


def _disk(mode: str) -> Label:
    """A file benchmark as in sysbench 0.4: one pass over its files, or 10,000 random requests."""
    requests = 10000 if "rnd" in mode else (2 << 30) // (16 << 10)
    params: Params = {"mode": mode, "size": "2g", "files": 128, "requests": requests}
    entry: WorkloadEntry = {
        "name": "sysbench-fileio",
        "params": params,
        "storage": "rootfs",
        "cache": "warm",
    }
    return Label(entry)


_PHASES = {
    "Create": ("create",),
    "Run": ("start",),
    "CreateAndRun": ("create", "start"),
    "Destroy": ("stop", "remove"),
}
BENCHMARKS: Mapping[str, Mapping[str, Label]] = {
    "performance.memory.total": {"TotalTime": _memory("100g")},
    "performance.memory.minavglatency": {
        "MinLatency": _memory("1g", "min"),
        "AvgLatency": _memory("1g", "avg"),
    },
    "performance.memory.maxlatency": {"MaxLatency": _memory("1g", "max")},
    "performance.cpu.time": {"TotalTime": _cpu({})},
    "performance.disk.read": {"SeqRead": _disk("seqrd"), "RndRead": _disk("rndrd")},
    "performance.disk.write": {
        "SeqWrite": _disk("seqwr"),
        "SeqRewrite": _disk("seqrewr"),
        "RndWrite": _disk("rndwr"),
    },
    "operations.container.lifecycle": {
        label: Label({"name": "lifecycle"}, metrics) for label, metrics in _PHASES.items()
    },
    **{
        f"scalability.runtime.{n}": {
            "TotalTime": Label({"name": "density", "params": {"count": n}})
        }
        for n in (5, 10, 50)
    },
    "limits.cpu.time": {"TotalTime": _cpu({"cpus": 0.1})},
    "limits.cpu.scaling": {"TotalTime": _cpu({"cpus": 0.55}, quota_step=0.05)},
}


def is_configuration(top: Node) -> bool:
    """Whether a YAML file is a TouchStone configuration, and not a suite."""
    return isinstance(top.value, Mapping) and bool({"cri", "oci"} & top.value.keys())


def _selected(item: Node) -> list[str]:
    prefix = item.read(str)
    names = [name for name in BENCHMARKS if name.startswith(prefix)]
    if not names:
        raise item.error(unknown("start of a benchmark's name", prefix, BENCHMARKS))
    return names


def as_suite(top: Node, variants: Mapping[str, Variant]) -> Node:
    """Translate a TouchStone configuration into the content of an equivalent suite file."""
    fields = top.fields(_KEYS, "key of TouchStone's")
    top.require("cri", "oci", "filter", "runs")
    engines = fields["cri"].axis(lambda item: item.name("CRI runtime", _ENGINES))
    handlers = fields["oci"].axis(lambda item: item.name("handler", [*VARIANTS, *variants]))
    entries: list[WorkloadEntry] = []
    for name in (name for item in fields["filter"].items() for name in _selected(item)):
        for label in BENCHMARKS[name].values():
            if label.entry not in entries:
                entries.append(label.entry)
    stacks = (f"{e}/{VARIANTS.get(handler, handler)}" for e in engines for handler in handlers)
    suite = {
        "description": "A configuration of TouchStone",
        "stacks": list(dict.fromkeys(stacks)),
        "repetitions": fields["runs"].read(units.count),
        "warmup": 0,
        "workloads": entries,
    }
    if "crio" in engines:
        suite["stand_ins"] = {"crio": {"engine": "podman"}}
    return replace(top, value=suite)
