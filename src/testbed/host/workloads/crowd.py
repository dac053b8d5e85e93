"""The `density` and `footprint` workloads: the start time and memory of many idle sandboxes."""

from __future__ import annotations

import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Iterator, Literal, Sequence, TypedDict, TypeVar

from ..common import units
from ..common.errors import InvalidResult, SampleFailed
from ..engines import process_kinds, wrapper
from ..engines.base import Sandbox
from ..linux import procfs
from ..model import MemoryPoint, Metrics
from ..parsers.metrics import metric, seconds
from .base import AUTO, Offer, Param, Workload, one_of, or_auto
from .output import Output
from .trial import Trial

_MAX_COUNT = 1000
# The seconds that an image's program gets to take its memory, before `density` looks at that.
_PROGRAM_START = 2


def _count(value: object) -> int:
    if units.count(value) > _MAX_COUNT:
        raise ValueError(f"{value} is more than {_MAX_COUNT}; lower it")
    return units.count(value)


def _command(trial: Trial) -> list[str]:
    """Return what each sandbox runs: its image's program, or else nothing."""
    program = trial.spec.program
    return wrapper.server(program["argv"], ()) if program else wrapper.idle()


def _memory_by_role(sandboxes: Sequence[Sandbox]) -> Counter[str]:
    """Return the sandboxes' memory in bytes, by process role.

    A page that several processes share is divided among them.
    """
    found: Counter[str] = Counter()
    for sandbox in sandboxes:
        if sandbox.spec.program:
            sandbox.check_running()
        processes = process_kinds.of(sandbox)
        if not processes:
            raise InvalidResult("a sandbox ended while it should have been idle")
        for entry, role in processes.items():
            sizes = re.findall(r"^(?:Swap)?Pss: +(\d+) kB", entry.read("smaps_rollup"), re.M)
            found[role] += sum(map(int, sizes)) << 10
    return found


class CrowdParams(TypedDict):
    """The parameters that `density` and `footprint` share."""

    count: int
    # The memory to leave free on the host.
    reserve: str


_CrowdT = TypeVar("_CrowdT", bound=CrowdParams)


class _Crowd(Workload[_CrowdT]):
    """Base class for workloads that start many sandboxes, without exhausting the host's memory."""

    area = "containers"
    takes_image = True

    def fit(self, params: _CrowdT, offer: Offer) -> _CrowdT:
        fitted = params.copy()
        if params["reserve"] == AUTO:
            reserve = units.size(max(offer.host_memory // 10 >> 20, 256) << 20)
            # mypy checks a key only on a concrete TypedDict, not on a type variable.
            view: CrowdParams = fitted
            view["reserve"] = reserve
        return fitted

    def timeout(self, params: _CrowdT) -> float:
        return 120 + 30 * float(params["count"])

    def room(self, params: _CrowdT) -> int:
        """Return the bytes of memory that are left for more sandboxes."""
        free = procfs.memory()
        swap = free["SwapFree"] if params.get("swap") else 0
        return free["MemAvailable"] + swap - units.size_bytes(params["reserve"])

    def check_room(self, params: _CrowdT) -> None:
        """Raise SampleFailed if the host's free memory is down to the reserve."""
        if self.room(params) <= 0:
            raise SampleFailed(f"the host has less than {params['reserve']} free; lower reserve")


class DensityParams(CrowdParams):
    """The checked parameters of `density`. docs/workloads.md explains each."""

    start: Literal["in-sequence", "at-once"]
    swap: bool


class Density(_Crowd[DensityParams]):
    """Measures how long it takes to start many idle sandboxes, and how many of them fit."""

    name = "density"
    measures_start = True
    params = {
        "count": Param(_count, 10, least=3),
        "start": Param(one_of("in-sequence", "at-once"), "in-sequence"),
        "reserve": Param(or_auto(units.size), AUTO),
        "swap": Param(units.switch, False),
    }
    headline = "time"

    def measure(self, trial: Trial[DensityParams]) -> None:
        params, running = trial.params, []
        self.check_room(params)
        # An untimed sandbox shows how many fit. Each needs more memory to start than when idle.
        with trial.sandbox() as probe:
            before = self.room(params)
            probe.launch(_command(trial))
            if trial.spec.program:
                time.sleep(_PROGRAM_START)
            each = 2 * max(
                before - self.room(params), sum(_memory_by_role([probe]).values()), 16 << 20
            )

        most = params["count"]
        if trial.spec.program:
            # A program takes its memory after its start, and by then the next one is starting.
            most = min(most, self.room(params) // each)

        def launch(sandbox: Sandbox) -> None:
            sandbox.start_detached(_command(trial))
            running.append(sandbox)

        with _memory_series(running) as series:
            began = time.monotonic()
            if params["start"] == "at-once":
                count = min(most, self.room(params) // each)
                with ThreadPoolExecutor(max(count, 1)) as pool:
                    list(pool.map(launch, [trial.open_sandbox() for _ in range(count)]))
            else:
                while len(running) < most and self.room(params) >= each:
                    launch(trial.open_sandbox())
            elapsed = time.monotonic() - began
        trial.evidence["series"] = series
        for sandbox in running:
            sandbox.confirm()
        _memory_by_role(running)
        trial.readings.update({"count": len(running), "time": elapsed})
        if len(running) < params["count"]:
            trial.flags.append("stopped-early")

    def derive(self, output: Output, params: DensityParams) -> Metrics:
        count = metric(output.readings["count"], "1", "higher", zero=True)
        if count["value"] != params["count"]:
            # The time for fewer sandboxes would only look better.
            return {"count": count}
        return {"time": seconds(output.readings["time"]), "count": count}


@contextmanager
def _memory_series(running: Sequence[Sandbox]) -> Iterator[list[MemoryPoint]]:
    """Record the host's memory in a background thread while the `with` block runs."""
    series: list[MemoryPoint] = []
    began, done = time.monotonic(), threading.Event()

    def add_point() -> None:
        free = procfs.memory()
        point: MemoryPoint = {
            "time": round(time.monotonic() - began, 3),
            "available": free["MemAvailable"],
            "free": free["MemFree"],
            "swap": free["SwapTotal"] - free["SwapFree"],
            "sandboxes": len(running),
        }
        series.append(point)

    def watch() -> None:
        # The interval grows, so that a long sample's line stays short.
        while not done.wait(0.25 * (1 + len(series) // 50)):
            add_point()

    add_point()
    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield series
    finally:
        done.set()
        watcher.join()
    add_point()


class FootprintParams(CrowdParams):
    """The checked parameters of `footprint`. docs/workloads.md explains each."""

    settle: float


class Footprint(_Crowd[FootprintParams]):
    """Measures the host memory that an idle sandbox takes: alone, and as the mean of several."""

    name = area = "footprint"
    params = {
        "count": Param(_count, 5, least=2),
        "settle": Param(units.duration, 2),
        "reserve": Param(or_auto(units.size), AUTO),
    }
    headline = "mean"

    def measure(self, trial: Trial[FootprintParams]) -> None:
        params = trial.params
        before = procfs.memory()["MemAvailable"]

        def memory_with(count: int) -> dict[str, int]:
            while len(trial.sandboxes) < count:
                self.check_room(params)
                trial.open_sandbox().launch(_command(trial))
            time.sleep(params["settle"])
            return dict(_memory_by_role(trial.sandboxes))

        trial.readings["single"] = memory_with(1)
        trial.readings["mean"] = memory_with(params["count"])
        trial.readings["drop"] = before - procfs.memory()["MemAvailable"]

    def derive(self, output: Output, params: FootprintParams) -> Metrics:
        sizes = {}
        for name, held, count in (
            ("mean", output.readings["mean"], params["count"]),
            ("single", output.readings["single"], 1),
        ):
            sizes[name] = sum(held.values()) / count
            sizes.update({f"{name}_{role}": held[role] / count for role in sorted(held)})
        # This includes kernel memory, but small sandboxes are lost in the host's own fluctuation.
        sizes["host_mean"] = output.readings["drop"] / params["count"]
        return {name: metric(size, "B", "lower") for name, size in sizes.items() if size > 0}
