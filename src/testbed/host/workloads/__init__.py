"""What can be measured. A new workload is a subclass of `Workload`, listed here."""

from __future__ import annotations

from typing import Any, Mapping

from ..parsers.metrics import Metrics, seconds
from .base import Workload
from .bonnie import Bonnie
from .command import Command
from .crowd import Density, Footprint
from .dd import Dd
from .fio import Fio
from .host_syscalls import HostSyscalls
from .iperf import Iperf
from .lifecycle import Lifecycle
from .netperf import Netperf
from .nginx import Nginx
from .output import Output
from .own import Own
from .pi import Pi, PiIo
from .redis import Redis
from .resnet import Resnet
from .stream import Stream
from .sysbench import SysbenchCpu, SysbenchFileio, SysbenchMemory
from .syscall import Syscall

WORKLOADS: dict[str, Workload] = {
    workload.name: workload
    for workload in (
        *(Lifecycle(), Density(), Footprint()),
        *(SysbenchCpu(), Pi(), Resnet()),
        *(SysbenchMemory(), Stream()),
        *(Fio(), SysbenchFileio(), Bonnie(), Dd(), PiIo()),
        *(Syscall(), HostSyscalls()),
        *(Iperf(), Netperf(), Nginx(), Redis()),
        Command(),
    )
}


def of(case: Mapping[str, Any]) -> Workload:
    return Own(case["workload"], case["own"]) if "own" in case else WORKLOADS[case["workload"]]


def metrics(case: Mapping[str, Any], output: Output) -> Metrics:
    """Those of the workload, and the host's CPU time for each unit of its work."""
    workload, cpu = of(case), output.readings.get("host_cpu")
    found = workload.derive(output, case["params"])
    if cpu:
        busy = sum(cpu[k] for k in ("user", "system", "softirq", "guest")) * cpu["seconds"] / 100
        work = workload.work(output, case["params"]).items()
        found.update({f"cpu_per_{unit}": seconds(busy / n) for unit, n in work if busy and n})
    return found
