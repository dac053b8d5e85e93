"""The `host-syscalls` workload: how much of the host's kernel interface a sandbox uses."""

from __future__ import annotations

import re
import shlex
import time
from collections import Counter, defaultdict
from typing import Any, Literal, Mapping, TypedDict

from ..common import paths, units
from ..common.errors import InvalidResult, SampleFailed
from ..engines import process_kinds, wrapper
from ..linux import perf
from ..model import Metrics
from ..parsers.metrics import metric
from .base import Param, Workload, one_of
from .command import command_line
from .nginx import Nginx
from .output import Output
from .redis import Redis
from .served import ON_HOST, Served
from .trial import Trial

# The servers that it can trace. They run with the defaults of their own parameters.
_SERVED: dict[str, Served[Any]] = {Redis.name: Redis(), Nginx.name: Nginx()}


def names(definitions: str) -> dict[int, str]:
    """Return system call names by number, from the C library's `#define __NR_...` lines.

    Some of those macros are defined as another macro.
    """
    macros = dict(re.findall(r"^#define (\w+) (\w+)$", definitions, re.M))
    numbers = {name[5:]: macros.get(v, v) for name, v in macros.items() if name.startswith("__NR_")}
    return {int(number): name for name, number in numbers.items() if number.isdigit()}


class _HostSyscallsOptional(TypedDict, total=False):
    requests: int
    argv: str
    time: float
    image: str


class HostSyscallsParams(_HostSyscallsOptional):
    """The checked parameters of `host-syscalls`. docs/workloads.md explains each."""

    under: Literal["redis", "nginx", "command"]


class HostSyscalls(Workload[HostSyscallsParams]):
    """Counts the distinct system calls that a running sandbox makes to the host, with perf."""

    name = "host-syscalls"
    area = "host interface"
    params = {
        "under": Param(one_of(*_SERVED, "command"), "redis"),
        "requests": Param(lambda value: units.whole(value, least=1000), least=5000),
        "argv": Param(command_line),
        "time": Param(units.duration, least=1.0),
    }
    headline = "distinct"
    traces = True
    takes_image = True

    def complete(self, params: HostSyscallsParams) -> HostSyscallsParams:
        if params["under"] in _SERVED and not params.keys() & {"argv", "time"}:
            return {**params, "requests": params.get("requests", 10000)}
        has_command = "argv" in params or "image" in params
        if params["under"] == "command" and has_command and "requests" not in params:
            return {**params, "time": params.get("time", 5)}
        raise ValueError("under: command takes argv and time, and the others take requests")

    def client(self, params: HostSyscallsParams) -> str | None:
        return ON_HOST if params["under"] in _SERVED else None

    def seconds(self, params: HostSyscallsParams) -> float:
        return float(params.get("time", 0))

    def measure(self, trial: Trial[HostSyscallsParams]) -> None:
        workload = _SERVED.get(trial.params["under"])
        if workload:
            params = {key: param.default for key, param in workload.params.items()}
            params["requests"] = trial.params["requests"]
            bridge, sandbox, address = workload.serve(trial, params)
        else:
            sandbox = trial.open_sandbox()
            program = trial.spec.program
            argv = program["argv"] if program else shlex.split(trial.params["argv"])
            sandbox.launch(wrapper.in_a_loop(argv))
        # A process that is about to end would be gone before perf attaches, which perf refuses.
        time.sleep(0.2)
        first = process_kinds.of(sandbox)
        time.sleep(0.2)
        traced = {
            entry.pid: role
            for entry, role in process_kinds.of(sandbox).items()
            if entry in first and role != "shim"
        }
        if not traced:
            raise SampleFailed(f"the command failed, and printed {sandbox.log_tail()!r}")
        with perf.tracing(traced, trial.transcript) as recording:
            if workload:
                workload.run_client(trial, params, bridge, address)
            else:
                time.sleep(trial.params["time"])
            if not sandbox.running():
                raise SampleFailed(f"the command failed, and printed {sandbox.log_tail()!r}")
            self._count(trial, perf.calls(recording), traced)

    def _count(
        self,
        trial: Trial[HostSyscallsParams],
        calls: Mapping[tuple[int, int], int],
        traced: Mapping[int, str],
    ) -> None:
        if not calls and trial.spec.program:
            raise InvalidResult("perf saw no system call; give a `command` that does some work")
        if not calls:
            raise InvalidResult("perf saw no system call")
        table = paths.image_root(trial.spec.image) / paths.SYSCALL_NAMES.lstrip("/")
        known = names(table.read_text())
        by_role: dict[str, Counter[str]] = defaultdict(Counter)
        for (pid, number), count in calls.items():
            by_role[traced.get(pid, "workload")][known.get(number, str(number))] += count
        trial.evidence["syscalls"] = {role: dict(sorted(c.items())) for role, c in by_role.items()}
        trial.readings["syscalls"] = trial.evidence["syscalls"]

    def derive(self, output: Output, params: HostSyscallsParams) -> Metrics:
        by_role = output.readings["syscalls"]
        sets = {f"distinct_{role}": set(counts) for role, counts in sorted(by_role.items())}
        sets = {"distinct": set().union(*sets.values()), **sets}
        return {name: metric(len(each), "1", "lower") for name, each in sets.items()}
