"""What can be measured. A new workload is a subclass of `Workload`, listed here."""

from __future__ import annotations

from .base import Workload
from .command import Command
from .fio import Fio
from .lifecycle import Lifecycle
from .sysbench_cpu import SysbenchCpu

WORKLOADS: dict[str, Workload] = {
    workload.name: workload for workload in (Lifecycle(), SysbenchCpu(), Fio(), Command())
}
