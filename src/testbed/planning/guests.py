"""The stacks that start a guest: its size, and what a release, a host or a case rules out."""

from __future__ import annotations

from dataclasses import replace

from testbed.host import runtimes, workloads
from testbed.host.common import units
from testbed.host.engines import ENGINES
from testbed.host.model import (
    Case,
    FittedCase,
    Guest,
    Hardware,
    Stack,
    Storage,
    Survey,
    host_storage_of,
)
from testbed.host.runtimes.vm import ext4, guest
from testbed.host.workloads import data_files
from testbed.host.workloads.base import AUTO, Offer

# As many as a Pi 4 has, so that a guest's start and footprint do not grow with its host.
USUAL_CPUS = 4
# A guest's default memory and its minimum, as Kata has them.
_USUAL_MEMORY, _LEAST_MEMORY = 2 << 30, 256 << 20
_MEMORY_STEP = 1 << 30
# The parameters that say how many CPUs a workload keeps busy.
_PARALLEL = ("threads", "workers", "streams")
# The workloads that start a thread for each CPU that they see.
_ON_EVERY_CPU = ("resnet",)


def _most_memory(hardware: Hardware) -> int:
    """A guest's largest memory: half of the host's, in multiples of the minimum."""
    return max(int(hardware["memory"]) // 2 // _LEAST_MEMORY, 1) * _LEAST_MEMORY


def _usual(hardware: Hardware) -> Guest:
    return {
        "cpus": min(USUAL_CPUS, len(hardware["cpus"])),
        "memory": min(_USUAL_MEMORY, _most_memory(hardware)),
    }


def busy_cpus(case: Case) -> int:
    """The number of CPUs that a case's parameters ask for. An `auto` counts as one."""
    params, declared = case["params"], workloads.of(case).params
    given = (params[key] for key in _PARALLEL if key in params and key in declared)
    return max((int(value) for value in given if value != AUTO), default=1)


def for_case(case: FittedCase, offer: Offer, hardware: Hardware) -> Guest:
    """The usual size, grown until the case is the same work in a guest as in a container."""
    workload, params, usual = workloads.of(case), case["params"], _usual(hardware)
    busy = [busy_cpus(case)]
    if case["workload"] in _ON_EVERY_CPU:
        busy.append(len(hardware["cpus"]))
    cpus = min(max([usual["cpus"], *busy]), len(hardware["cpus"]))

    def fits(memory: int) -> bool:
        if case["storage"] == "container-tmpfs" and not _holds_file(case, memory):
            return False
        return not workload.skip_reason(params, replace(offer, memory=memory))

    most = _most_memory(hardware)
    sizes = (*range(usual["memory"], most, _MEMORY_STEP), most)
    return {"cpus": cpus, "memory": next(filter(fits, sizes), most)}


def _holds_file(case: FittedCase, memory: int) -> bool:
    """Whether the case's file fits into a guest's memory, of which its kernel takes up to 10%."""
    return workloads.of(case).file_size(case["params"]) + max(_LEAST_MEMORY, memory // 10) <= memory


def complete(stack: Stack, survey: Survey) -> None:
    """Add to a stack its guest's usual size, and what its runtime family decides."""
    # This refuses a pin whose version is not a release's number.
    guest.runtime_release(stack)
    stack["guest"] = _usual(survey["hardware"])
    runtimes.of(stack).complete(survey)


def skip_reason(stack: Stack, survey: Survey) -> str | None:
    """Why the variant cannot run with this release, engine or hardware, or None."""
    return runtimes.of(stack).skip_reason(survey, ENGINES[stack["engine"]].has_pods)


def case_skip_reason(stack: Stack, case: FittedCase, place: Storage | None) -> str | None:
    """Why the stack's guest cannot run this case on the storage `place`, or None."""
    family = runtimes.of(stack)
    if case["resources"].get("cpus", 1) % 1:
        return "a guest has whole CPUs; give resources.cpus a whole number"
    size = guest.size(guest.sized(stack, case), case["resources"])
    if size.cpus > stack.get("most_cpus", size.cpus):
        return (
            f"a guest of {family.title} has {stack['most_cpus']} CPUs at most, and "
            "the case uses more; give it a resources.cpuset of no more than that"
        )
    if size.mebibytes << 20 < _LEAST_MEMORY:
        return f"a guest needs {units.mebibytes(_LEAST_MEMORY)}; raise resources.memory"
    if place is None:
        return None
    reason = family.storage_skip_reason(place)
    if reason:
        return reason
    file = workloads.of(case).file_size(case["params"])
    if place["kind"] == "container-tmpfs" and not _holds_file(case, size.mebibytes << 20):
        return (
            f"the file does not fit into the guest's {size.mebibytes} MiB; raise resources.memory"
        )
    needed = file + ext4.size_for(file) + data_files.HEADROOM
    on_host = host_storage_of(place)
    if guest.takes_disk(stack) and on_host and needed > on_host.get("free", needed):
        return (
            f"with the guest's disk, the case needs {units.mebibytes(needed)} on "
            f"{case['storage']}; lower size, or make room"
        )
    return None
