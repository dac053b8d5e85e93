"""TouchStone's benchmarks as workloads, and its configuration files as suites."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from testbed.host.common import units
from testbed.host.common.names import unknown

from .source import Node

_KEYS = ("cri", "oci", "filter", "runs", "output", "scale")
_ENGINES = ("containerd", "crio")
# Its handlers that are called otherwise here.
VARIANTS = {"runsc": "gvisor", "kata-runtime": "kata", "kata-qemu": "kata"}


class Label(NamedTuple):
    # As in a suite's `workloads`.
    entry: Mapping[str, Any]
    # Metrics to add up, or the name of a line of sysbench's latencies.
    metrics: tuple[str, ...] = ("time",)
    latency: str | None = None


def _cpu(resources: Mapping[str, float], **params: object) -> Label:
    params = {"max_prime": 20000, "events": 10000, **params}
    return Label({"name": "sysbench-cpu", "params": params, "resources": resources})


def _memory(total: str, latency: str | None = None) -> Label:
    entry = {"name": "sysbench-memory", "params": {"bs": "1m", "total": total}}
    return Label(entry, latency=latency)


def _disk(mode: str) -> Label:
    """sysbench 0.4 went once through its files, or made 10,000 random requests."""
    requests = 10000 if "rnd" in mode else (2 << 30) // (16 << 10)
    params = {"mode": mode, "size": "2g", "files": 128, "requests": requests}
    entry = {"name": "sysbench-fileio", "params": params, "storage": "rootfs", "cache": "warm"}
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
    return isinstance(top.value, Mapping) and bool({"cri", "oci"} & top.value.keys())


def _selected(item: Node) -> list[str]:
    prefix = item.read(str)
    names = [name for name in BENCHMARKS if name.startswith(prefix)]
    if not names:
        raise item.error(unknown("start of a benchmark's name", prefix, BENCHMARKS))
    return names


def as_suite(top: Node, variants: Mapping[str, Any]) -> Node:
    fields = top.fields(_KEYS, "key of TouchStone's")
    top.require("cri", "oci", "filter", "runs")
    engines = fields["cri"].axis(lambda item: item.name("CRI runtime", _ENGINES))
    handlers = fields["oci"].axis(lambda item: item.name("handler", [*VARIANTS, *variants]))
    entries: list[Mapping[str, Any]] = []
    for name in (name for item in fields["filter"].items() for name in _selected(item)):
        for label in BENCHMARKS[name].values():
            entries += [label.entry] * (label.entry not in entries)
    stacks = (f"{e}/{VARIANTS.get(handler, handler)}" for e in engines for handler in handlers)
    suite = {
        "description": "A configuration of TouchStone",
        "stacks": list(dict.fromkeys(stacks)),
        "repetitions": fields["runs"].read(units.count),
        "warmup": 0,
        "workloads": entries,
        **({"stand_ins": {"crio": {"engine": "podman"}}} if "crio" in engines else {}),
    }
    return replace(top, value=suite)
