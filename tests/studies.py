"""Runs of a study with made-up samples, on copies of the real example's host."""

import json
import random

import runs

from testbed.config import suite
from testbed.project import SUITES, constant
from testbed.results import reading
from testbed.results.summary import Analysis

VARIANTS = constant("variants.yml", "variants")
CPU_TIMES = ("user", "system", "iowait", "softirq", "guest")


def shipped(name):
    return suite.load(SUITES / f"{name}.yml", VARIANTS)


def sample(case, stack, block, values, host="h1", **other):
    """`values` are metrics, or shares of the host's CPU."""
    cpu = {key: values.get(f"host_cpu.{key}", 0) for key in CPU_TIMES}
    cpu["user"] += values.get("host_cpu", sum(cpu.values())) - sum(cpu.values())
    return {
        **{key: case[key] for key in ("workload", "params", "storage", "cache", "resources")},
        **{"format": 1, "host": host, "stack": stack, "block": block, "status": "ok", "flags": []},
        "started_at": "2026-01-05T10:00:00.000000Z",
        "metrics": {
            name: {"value": value, "unit": "1", "better": "higher"}
            for name, value in values.items()
            if not name.startswith(("host_cpu", "profile"))
        },
        "evidence": {"host_cpu": cpu},
        **other,
    }


def blocks(case, stack, values, noise=0.0001, count=3, **other):
    generator = random.Random(f"{case} {stack}")
    noisy = (
        {k: v * generator.lognormvariate(0, noise) for k, v in values.items()} for _ in iter(int, 1)
    )
    return [sample(case, stack, block, next(noisy), **other) for block in range(count)]


def folder(path, study, samples, **hosts):
    """Each keyword is a host, with what differs in its host.json."""
    runs.made_up(path, samples)
    run = json.loads((path / "run.json").read_text())
    (path / "run.json").write_text(json.dumps({**run, "suite": study}))
    for name, changes in hosts.items():
        file = path / "hosts" / name / "host.json"
        host = json.loads(file.read_text())
        host["hardware"].update(changes.pop("hardware", {}))
        file.write_text(json.dumps({**host, **changes}))
    return path


def summary(path):
    return Analysis(reading.load(path)).summary
