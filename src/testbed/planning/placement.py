"""`placement: auto`: the cores and the memory that every stack gets on one host, case by case."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from testbed.host import workloads
from testbed.host.common import units
from testbed.host.model import Case, FittedCase, Hardware, Suite, Survey
from testbed.host.model.placement import Core, CpuLayout, HostPlacement, Placement
from testbed.host.workloads.base import Offer

from . import guests, reboots

# The most cores of a load generator on the host.
_CLIENT_CORES = 2


class Decision(NamedTuple):
    """A case's placement, and how and why it departs from its host's."""

    placement: Placement
    exception: str | None = None


def _listed(numbers: Iterable[int]) -> str:
    return units.cpuset(",".join(map(str, numbers)))


def _cpus(cores: Iterable[Core]) -> list[int]:
    return [cpu for core in cores for cpu in core["cpus"]]


def _grouped(cores: Iterable[Core], key: Callable[[Core], Hashable]) -> list[list[Core]]:
    groups: dict[Hashable, list[Core]] = {}
    for core in cores:
        groups.setdefault(key(core), []).append(core)
    return list(groups.values())


def _speed(cores: Iterable[Core]) -> tuple[int, int, int]:
    """Without figures from the kernel, a core with more threads is taken to be the faster kind."""
    return max((core["capacity"], core["frequency"], len(core["cpus"])) for core in cores)


def _pools(layout: CpuLayout) -> list[list[Core]]:
    """The cores by NUMA node and kind. The best to measure on come first."""
    with_memory = {node["number"] for node in layout["nodes"]}
    kinds = {kind[0]["kind"]: _speed(kind) for kind in _grouped(layout["cores"], _kind)}

    def merit(pool: Sequence[Core]) -> tuple[bool, bool, tuple[int, int, int], int]:
        has_memory = not with_memory.isdisjoint(pool[0]["nodes"])
        return has_memory, len(pool) > 1, kinds[pool[0]["kind"]], len(pool)

    pools = _grouped(layout["cores"], lambda core: (core["kind"], *core["nodes"]))
    return sorted(pools, key=merit, reverse=True)


def _kind(core: Core) -> int:
    return core["kind"]


def _for_stacks(pool: list[Core]) -> list[Core]:
    """The stacks' cores. They are the last, since CPU 0 tends to take the interrupts."""
    caches = _grouped(pool, lambda core: core["cache"])
    roomy = [cores for cores in caches if len(_cpus(cores)) >= guests.USUAL_CPUS]
    if len(caches) > 1 and roomy:
        # Threads that drift between caches would give a different figure in each sample.
        return max(reversed(roomy), key=lambda cores: (_speed(cores), len(cores)))
    # Of 4 or 5 cores one is left to others, of 6 or 7 two, and of more three.
    spare = min(max(len(pool) // 2 - 1, 0), _CLIENT_CORES + 1)
    return pool[spare:]


def _for_client(pools: Sequence[list[Core]], stacks: list[Core]) -> list[Core]:
    """A load generator's cores, which share one cache and are on the stacks' node if possible."""
    nearest = sorted(pools, key=lambda pool: pool[0]["nodes"] != stacks[0]["nodes"])
    for pool in nearest:
        free = [core for core in pool if core not in stacks]
        if free:
            return _grouped(free, lambda core: core["cache"])[-1][-_CLIENT_CORES:]
    return []


def on_layout(layout: CpuLayout) -> HostPlacement:
    """Divide a host's cores among the stacks, a load generator and the runner."""
    pools = _pools(layout)
    if not pools:
        return {
            "reason": "the kernel shows no whole core that the testbed may use and that is not "
            "isolated; give the suite a resources.cpuset"
        }
    stacks = _for_stacks(pools[0])
    chosen: HostPlacement = {"cpus": _listed(_cpus(stacks)), "cores": len(stacks)}
    local = [node for node in layout["nodes"] if node["number"] in stacks[0]["nodes"]]
    if 0 < len(local) < len(layout["nodes"]):
        chosen["mems"] = _listed(node["number"] for node in local)
        memory = sum(node["memory"] or 0 for node in local)
        if memory:
            chosen["memory"] = memory
    client = _for_client(pools, stacks)
    if client:
        rest = [core for core in layout["cores"] if core not in stacks and core not in client]
        chosen["client"] = _listed(_cpus(client))
        chosen["runner"] = _listed(_cpus(rest or client))
    return chosen


def choose(suite: Suite, survey: Survey) -> HostPlacement | None:
    """The host's placement, or why it has none. None if the suite asks for none."""
    if suite.get("placement") != "auto":
        return None
    if "cpuset" not in survey["kernel"]["controllers"]:
        # A native process or a VMM could be placed without it, but then the stacks would differ.
        if survey["kernel"]["cgroups"] != "v2":
            return {"reason": "cgroups v1 has no cpuset controller here; set testbed_cgroups: v2"}
        return {"reason": f"it needs {reboots.missing_controller('cpuset', survey)}"}
    return on_layout(survey.get("layout") or CpuLayout(cores=[], nodes=[]))


def narrowed(hardware: Hardware, placement: Placement) -> Hardware:
    """The hardware as a sandbox with this placement has it."""
    if "cpus" not in placement:
        return hardware
    return {**hardware, "cpus": units.cpu_numbers(placement["cpus"])}


def cpus_for(case: Case, chosen: HostPlacement, hardware: Hardware) -> Decision:
    """The CPUs of a case, whose `auto` parameters may still be open. See `for_case`."""
    if "cpus" not in chosen:
        return Decision({})
    if "cpuset" in case["resources"]:
        return Decision({}, "is not placed, because it has its own resources.cpuset")
    placed = len(units.cpu_numbers(chosen["cpus"]))
    wanted = max(case["resources"].get("cpus", 0), guests.busy_cpus(case))
    if placed < min(wanted, len(hardware["cpus"])):
        return Decision({}, f"is not placed, because it asks for more than {placed} CPUs")
    placement: Placement = {"cpus": chosen["cpus"]}
    if "client" in chosen and "runner" in chosen:
        placement.update({"client": chosen["client"], "runner": chosen["runner"]})
    return Decision(placement)


def _may_outgrow(case: FittedCase, memory: int, hardware: Hardware) -> bool:
    """Whether a case may need more than a node of this size can spare, which is half."""
    workload, room = workloads.of(case), memory // 2
    if units.size_bytes(case["resources"].get("memory", 1)) > room:
        return True
    # A file is held in memory by a tmpfs, or else by the page cache.
    if workload.file_size(case["params"]) > room:
        return True
    whole = Offer(len(hardware["cpus"]), hardware["memory"], hardware["memory"], None, ())
    on_node = workload.skip_reason(case["params"], replace(whole, memory=room))
    return on_node != workload.skip_reason(case["params"], whole)


def for_case(case: FittedCase, chosen: HostPlacement, hardware: Hardware) -> Decision:
    """A case's placement. It gives way to whatever the case needs to run as its suite says."""
    decision = cpus_for(case, chosen, hardware)
    if not decision.placement or "mems" not in chosen:
        return decision
    # Such a workload starts sandboxes for as long as the whole host has memory.
    fills_host = "reserve" in workloads.of(case).params
    if fills_host or ("memory" in chosen and _may_outgrow(case, chosen["memory"], hardware)):
        return Decision(decision.placement, "may use any node's memory, as one may not be enough")
    return Decision({**decision.placement, "mems": chosen["mems"]})


def for_plan(suite: Suite, survey: Survey, cases: Sequence[FittedCase]) -> HostPlacement | None:
    """The host's placement with the exceptions among these cases, or None if it measures none."""
    chosen = choose(suite, survey)
    if not chosen or not cases:
        return None
    exceptions: dict[str, list[str]] = {}
    for case in cases:
        exception = for_case(case, chosen, survey["hardware"]).exception
        if exception and case["workload"] not in exceptions.setdefault(exception, []):
            exceptions[exception].append(case["workload"])
    return {**chosen, "exceptions": exceptions} if exceptions else chosen


def _named(noun: str, numbers: str) -> str:
    return f"{noun} {numbers}" if numbers.isdigit() else f"{noun}s {numbers}"


def summary(chosen: HostPlacement) -> str:
    """Say in one line who runs where."""
    if "cpus" not in chosen:
        return f"none, because {chosen.get('reason')}"
    cores = "1 core" if chosen.get("cores") == 1 else f"{chosen.get('cores')} cores"
    text = f"every stack on {_named('CPU', chosen['cpus'])} ({cores})"
    if "mems" in chosen:
        text += f" with the memory of {_named('NUMA node', chosen['mems'])}"
    if "client" not in chosen or "runner" not in chosen:
        return f"{text}; the host has no core to spare for the load generator and the runner"
    client, runner = _named("CPU", chosen["client"]), _named("CPU", chosen["runner"])
    if client == runner:
        return f"{text}; the load generator and the runner on {client}"
    return f"{text}; the load generator on {client}; the runner on {runner}"


def exception_lines(chosen: HostPlacement) -> list[str]:
    """One line for each kind of exception, with the workloads that have such a case."""
    exceptions = chosen.get("exceptions", {}).items()
    return [f"a case of {', '.join(names)} {exception}" for exception, names in exceptions]


def describe(chosen: HostPlacement | None) -> list[str]:
    """The lines that preflight prints."""
    if not chosen:
        return []
    lead = "warning: placement" if "reason" in chosen else "placement"
    return [f"{lead}: {line}" for line in (summary(chosen), *exception_lines(chosen))]
