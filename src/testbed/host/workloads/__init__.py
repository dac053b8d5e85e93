"""What can be measured. A new workload is a subclass of `Workload`, listed here."""

from __future__ import annotations

from typing import Any, Mapping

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
