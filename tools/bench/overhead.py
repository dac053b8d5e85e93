"""What the runner adds between samples, and takes during one."""

from __future__ import annotations

import json
import subprocess
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from statistics import median

import click

from ..hosts import run
from .lab import FIRST, PROGRAMS, Lab, Row, shell, sleeps, timed

_COUNT, _ROUNDS = 50, 5
_PROBE = Path(__file__).with_name("probe.py")


def _between(first: str, last: str) -> float:
    return (datetime.fromisoformat(last) - datetime.fromisoformat(first)).total_seconds()


def _testbed(lab: Lab) -> float:
    lab.play("benchmark", sleeps(_COUNT, 0.1))
    first, *_, last = lab.samples()
    return _between(first["started_at"], last["started_at"]) + lab.main_command(last)["seconds"]


def _hyperfine(_: Lab) -> float:
    hyperfine = f"hyperfine --shell=none --style=none --runs {_COUNT} 'sleep 0.1'"
    began, ended = shell(
        "bash", "-ec", f"echo $EPOCHREALTIME; {hyperfine}; echo $EPOCHREALTIME"
    ).split()
    return float(ended) - float(began)


def _rebench(lab: Lab) -> float:
    """The seconds that ReBench takes. A run of one sample is subtracted, to leave out its start."""
    suite = {"gauge_adapter": "Time", "command": "%(benchmark)s", "benchmarks": ["0.1"]}
    configuration = {
        "default_experiment": "all",
        "default_data_file": str(lab.scratch / "rebench.data"),
        "benchmark_suites": {"sleeps": suite},
        "executors": {"sleep": {"executable": "sleep"}},
        "experiments": {"sleeps": {"suites": ["sleeps"], "executions": ["sleep"]}},
    }
    (lab.scratch / "rebench.yml").write_text(json.dumps(configuration))
    # Without --no-denoise it would tune this machine.
    argv = (PROGRAMS / "rebench", "--no-denoise", "--clean", lab.scratch / "rebench.yml")
    return timed(*argv, f"--invocations={_COUNT + 1}") - timed(*argv, "--invocations=1")


def _tasks(lab: Lab) -> float:
    times = lab.scratch / "times"
    tasks: list[object] = [{"command": "sleep 0.1", "register": f"s{n}"} for n in range(_COUNT)]
    note = {"content": f"{{{{ s0.start }}}},{{{{ s{_COUNT - 1}.end }}}}", "dest": str(times)}
    tasks.append({"copy": note, "delegate_to": "localhost"})
    play = lab.scratch / "tasks.yml"
    play.write_text(json.dumps([{"hosts": FIRST, "gather_facts": False, "tasks": tasks}]))
    run(PROGRAMS / "ansible-playbook", play, "-i", lab.inventory)
    return _between(*times.read_text().split(","))


def samples(lab: Lab) -> list[Row]:
    shell("DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "install", "hyperfine")
    run("tools/packages.sh", "time")
    ways: dict[str, Callable[[Lab], float]] = {"the testbed": _testbed, "ReBench": _rebench}
    ratios = defaultdict(list)
    for number in range(_ROUNDS):
        if number == _ROUNDS - 1:
            ways["an Ansible task for each"] = _tasks
        base = _hyperfine(lab)
        for name, way in ways.items():
            ratios[name].append(way(lab) / base)
    ours = ratios.pop("the testbed")
    spread = f"{median(ours):.3f} ({min(ours):.3f} to {max(ours):.3f})"
    return [
        Row(f"{_COUNT} samples of `sleep 0.1`", "hyperfine", spread, "1.03", median(ours) <= 1.03),
        *(Row(f"the same by {n}", "hyperfine", f"{median(r):.3f}") for n, r in ratios.items()),
    ]


def idle(lab: Lab) -> list[Row]:
    argv = lab.command("benchmark", sleeps(1, 45))
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as playbook:
        assert playbook.stdout
        measuring = any("sleep 45" in line for line in playbook.stdout)
        probed = measuring and shell("python3", "-c", _PROBE.read_text(), "30")
        rest = playbook.stdout.read()
    if playbook.returncode or not probed:
        raise click.ClickException(f"the run failed: {rest[-2000:]}")
    cpu, memory = map(float, probed.split())
    what = "the runner and its follower during a sample"
    return [
        Row(f"{what}: CPU", "one core", f"{cpu:.2%}", "1%", cpu < 0.01),
        Row(f"{what}: memory", "", f"{memory / 1e6:.1f} MB", "40 MB", memory < 40e6),
    ]
