"""The benchmark's disposable hosts, and the ways to run things on them."""

from __future__ import annotations

import json
import shlex
import sys
import time
from pathlib import Path
from typing import NamedTuple

from testbed.host.model import RawCommand, RawFile, Sample

from ..hosts import STATE, run

PROGRAMS = Path(sys.executable).parent
FIRST = "bench01"
_AS_ROOT = ("sudo", "env", "PODMAN_IGNORE_CGROUPSV1_WARNING=1")


class Row(NamedTuple):
    """One line of the printed table: a measurement, what it is compared with, and its target."""

    what: str
    beside: str
    measured: str
    target: str = ""
    met: bool | None = None


def timed(*argv: str | Path) -> float:
    """Run a command, and return the seconds that it took."""
    began = time.monotonic()
    run(*argv)
    return time.monotonic() - began


def shell(*argv: str) -> str:
    """Run a command as root on the first host, and return its output."""
    return run("ssh", "-F", STATE / FIRST / "ssh_config", FIRST, shlex.join([*_AS_ROOT, *argv]))


class Lab:
    """The disposable hosts. The first has what the demo has, and is kept until `make clean`."""

    def __init__(self, scratch: Path, mirror: str) -> None:
        self.scratch, self._mirror = scratch, mirror
        self.inventory = scratch / "hosts.json"
        self._hosts: dict[str, dict[str, str]] = {}

    def __enter__(self) -> Lab:
        self.grow(1)
        self.play("provision")
        return self

    def __exit__(self, *_: object) -> None:
        for name in set(self._hosts) - {FIRST}:
            run(sys.executable, "-m", "tools.disposable", "down", name)

    def grow(self, count: int) -> None:
        """Start hosts until there are `count`, and write their inventory."""
        for name in (f"bench{number + 1:02}" for number in range(len(self._hosts), count)):
            self._hosts[name] = self.start(name)
        self.write_inventory(self.inventory, self._hosts)

    def start(self, name: str) -> dict[str, str]:
        """Start a host unless it is running, and return the variables that reach it."""
        run(sys.executable, "-m", "tools.disposable", "up", name, "--mirror", self._mirror)
        return {
            "ansible_port": (STATE / name / "port").read_text(),
            "ansible_ssh_common_args": shlex.join(["-F", str(STATE / name / "ssh_config")]),
        }

    def write_inventory(self, path: Path, hosts: dict[str, dict[str, str]]) -> None:
        variables = {
            "testbed_suite": "quick",
            "testbed_results_dir": str(self.scratch / "results"),
            "testbed_debian_mirror": self._mirror,
        }
        path.write_text(json.dumps({"all": {"hosts": hosts, "vars": variables}}))

    def command(self, playbook: str, suite: str | None = None, hosts: str = FIRST) -> list[str]:
        argv = [str(PROGRAMS / "ansible-playbook"), f"testbed.runtimes.{playbook}"]
        argv += ["-i", str(self.inventory), "--limit", hosts, "--forks=5"]
        if suite:
            (self.scratch / "suite.yml").write_text(suite)
            argv += ["-e", json.dumps({"testbed_suite": str(self.scratch / "suite.yml")})]
        return argv

    def play(self, playbook: str, suite: str | None = None, hosts: str = FIRST) -> float:
        return timed(*self.command(playbook, suite, hosts))

    def samples(self, host: str = FIRST) -> list[Sample]:
        """A host's samples in the latest run."""
        lines = (self._results(host) / "samples.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines]

    def main_command(self, sample: Sample) -> RawCommand:
        """The command that a sample of the latest run measured."""
        raw: RawFile = json.loads((self._results(sample["host"]) / sample["raw"]).read_text())
        return next(command for command in raw["commands"] if command["main"])

    def run_folder(self) -> Path:
        return self.scratch / "results/latest"

    def _results(self, host: str) -> Path:
        return self.run_folder() / "hosts" / host


def sleeps(count: int, seconds: float) -> str:
    """A suite of `count` samples that only sleep."""
    workload = f"{{name: command, params: {{argv: sleep {seconds}}}}}"
    return f"stacks: native\nrepetitions: {count}\nwarmup: 0\nworkloads: {workload}"
