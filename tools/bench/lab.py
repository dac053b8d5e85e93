"""The benchmark's disposable hosts, and the ways to run things on them."""

from __future__ import annotations

import json
import shlex
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

from ..hosts import STATE, run

PROGRAMS = Path(sys.executable).parent
FIRST = "bench01"
_AS_ROOT = ("sudo", "env", "PODMAN_IGNORE_CGROUPSV1_WARNING=1")


class Row(NamedTuple):
    what: str
    beside: str
    measured: str
    target: str = ""
    met: bool | None = None


def timed(*argv: str | Path) -> float:
    began = time.monotonic()
    run(*argv)
    return time.monotonic() - began


def shell(*argv: str) -> str:
    """As root on the first host."""
    return run("ssh", "-F", STATE / FIRST / "ssh_config", FIRST, shlex.join([*_AS_ROOT, *argv]))


class Lab:
    """The first host has what the demo has, and stays until `make clean`."""

    def __init__(self, scratch: Path, mirror: str) -> None:
        self.scratch, self._mirror = scratch, mirror
        self.inventory = scratch / "hosts.json"
        self._hosts: dict[str, Any] = {}

    def __enter__(self) -> Lab:
        self.grow(1)
        self.play("provision")
        return self

    def __exit__(self, *_: object) -> None:
        for name in set(self._hosts) - {FIRST}:
            run(sys.executable, "-m", "tools.disposable", "down", name)

    def grow(self, count: int) -> None:
        for name in (f"bench{number + 1:02}" for number in range(len(self._hosts), count)):
            self._hosts[name] = host = {}
            run(sys.executable, "-m", "tools.disposable", "up", name, "--mirror", self._mirror)
            host["ansible_port"] = (STATE / name / "port").read_text()
            host["ansible_ssh_common_args"] = shlex.join(["-F", str(STATE / name / "ssh_config")])
        variables = {
            "testbed_suite": "quick",
            "testbed_results_dir": str(self.scratch / "results"),
            "testbed_debian_mirror": self._mirror,
        }
        self.inventory.write_text(json.dumps({"all": {"hosts": self._hosts, "vars": variables}}))

    def command(self, playbook: str, suite: str | None = None, hosts: str = FIRST) -> list[str]:
        argv = [str(PROGRAMS / "ansible-playbook"), f"testbed.runtimes.{playbook}"]
        argv += ["-i", str(self.inventory), "--limit", hosts, "--forks=5"]
        if suite:
            (self.scratch / "suite.yml").write_text(suite)
            argv += ["-e", json.dumps({"testbed_suite": str(self.scratch / "suite.yml")})]
        return argv

    def play(self, playbook: str, suite: str | None = None, hosts: str = FIRST) -> float:
        return timed(*self.command(playbook, suite, hosts))

    def samples(self, host: str = FIRST) -> list[dict[str, Any]]:
        """Those of the latest run, each with its `main` command."""
        folder = self.scratch / "results/latest/hosts" / host
        found = [json.loads(line) for line in (folder / "samples.jsonl").read_text().splitlines()]
        for sample in found:
            commands = json.loads((folder / sample["raw"]).read_text())["commands"]
            sample["main"] = next(command for command in commands if command["main"])
        return found


def sleeps(count: int, seconds: float) -> str:
    workload = f"{{name: command, params: {{argv: sleep {seconds}}}}}"
    return f"stacks: native\nrepetitions: {count}\nwarmup: 0\nworkloads: {workload}"
