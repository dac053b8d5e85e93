"""The distinct system calls that a running sandbox makes to the host's kernel under a workload."""

from __future__ import annotations

import re
import shlex
import time
from collections import Counter, defaultdict
from typing import Mapping

from ..common import paths, units
from ..common.errors import InvalidResult, SampleFailed
from ..engines import process_kinds, wrapper
from ..linux import perf
from ..parsers.metrics import Metrics, metric
from .base import Param, Workload, one_of
from .command import command_line
from .nginx import Nginx
from .output import Output
from .redis import Redis
from .served import ON_HOST
from .trial import Params, Trial

_SERVED = {workload.name: workload for workload in (Redis(), Nginx())}


def names(definitions: str) -> dict[int, str]:
    """From the C library's macros, some of which name another."""
    macros = dict(re.findall(r"^#define (\w+) (\w+)$", definitions, re.M))
    numbers = {name[5:]: macros.get(v, v) for name, v in macros.items() if name.startswith("__NR_")}
    return {int(number): name for name, number in numbers.items() if number.isdigit()}


class HostSyscalls(Workload):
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

    def complete(self, params: Params) -> Params:
        if params["under"] in _SERVED and not params.keys() & {"argv", "time"}:
            return {**params, "requests": params.get("requests", 10000)}
        if params["under"] == "command" and "argv" in params and "requests" not in params:
            return {**params, "time": params.get("time", 5)}
        raise ValueError("under: command takes argv and time, and the others take requests")

    def client(self, params: Params) -> str | None:
        return ON_HOST if params["under"] in _SERVED else None

    def seconds(self, params: Params) -> float:
        return float(params.get("time", 0))

    def measure(self, trial: Trial) -> None:
        workload = _SERVED.get(trial.params["under"])
        if workload:
            params = {key: param.default for key, param in workload.params.items()}
            params["requests"] = trial.params["requests"]
            wires, sandbox, address = workload.serve(trial, params)
        else:
            sandbox = trial.lasting()
            sandbox.launch(wrapper.again_and_again(shlex.split(trial.params["argv"])))
        # A process that is about to end would be gone before perf attaches, which perf refuses.
        time.sleep(0.2)
        first = process_kinds.of(sandbox)
        time.sleep(0.2)
        traced = {
            e.pid: role
            for e, role in process_kinds.of(sandbox).items()
            if e in first and role != "shim"
        }
        if not traced:
            raise SampleFailed(f"the command failed, and said {sandbox.said()!r}")
        with perf.tracing(traced, trial.transcript) as recording:
            if workload:
                workload.ask(trial, params, wires, address)
            else:
                time.sleep(trial.params["time"])
            if not sandbox.running():
                raise SampleFailed(f"the command failed, and said {sandbox.said()!r}")
            self._count(trial, perf.calls(recording), traced)

    def _count(
        self, trial: Trial, calls: Mapping[tuple[int, int], int], traced: Mapping[int, str]
    ) -> None:
        if not calls:
            raise InvalidResult("perf saw no system call")
        table = paths.image_root(trial.spec.image) / paths.SYSCALL_NAMES.lstrip("/")
        known = names(table.read_text())
        by_role: dict[str, Counter[str]] = defaultdict(Counter)
        for (pid, number), count in calls.items():
            by_role[traced.get(pid, "workload")][known.get(number, str(number))] += count
        trial.evidence["syscalls"] = {role: dict(sorted(c.items())) for role, c in by_role.items()}
        trial.readings["syscalls"] = trial.evidence["syscalls"]

    def derive(self, output: Output, params: Params) -> Metrics:
        by_role = output.readings["syscalls"]
        sets = {f"distinct_{role}": set(counts) for role, counts in sorted(by_role.items())}
        sets = {"distinct": set().union(*sets.values()), **sets}
        return {name: metric(len(each), "1", "lower") for name, each in sets.items()}
