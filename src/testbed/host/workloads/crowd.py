"""Many idle sandboxes: how long they take to start, and how much memory."""

from __future__ import annotations

import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Iterator, Sequence

from ..common import units
from ..common.errors import InvalidResult, SampleFailed
from ..engines import process_kinds, wrapper
from ..engines.base import Sandbox
from ..linux import procfs
from ..parsers.metrics import Metrics, metric, seconds
from .base import AUTO, Offer, Param, Workload, one_of, or_auto
from .output import Output
from .trial import Params, Trial

_MOST = 1000


def _count(value: object) -> int:
    if units.count(value) > _MOST:
        raise ValueError(f"{value} is more than {_MOST}; lower it")
    return units.count(value)


def _held(sandboxes: Sequence[Sandbox]) -> Counter[str]:
    """The bytes of each role. A page that several processes share is divided among them."""
    found: Counter[str] = Counter()
    for sandbox in sandboxes:
        processes = process_kinds.of(sandbox)
        if not processes:
            raise InvalidResult("a sandbox ended while it should have been idle")
        for entry, role in processes.items():
            sizes = re.findall(r"^(?:Swap)?Pss: +(\d+) kB", entry.read("smaps_rollup"), re.M)
            found[role] += sum(map(int, sizes)) << 10
    return found


class _Crowd(Workload):
    area = "containers"

    def fit(self, params: Params, offer: Offer) -> Params:
        reserve = units.size(max(offer.host_memory // 10 >> 20, 256) << 20)
        return {**params, "reserve": reserve if params["reserve"] == AUTO else params["reserve"]}

    def timeout(self, params: Params) -> float:
        return 120 + 30 * float(params["count"])

    def room(self, params: Params) -> int:
        """The bytes that more sandboxes may take."""
        free = procfs.memory()
        swap = free["SwapFree"] * bool(params.get("swap"))
        return free["MemAvailable"] + swap - units.size_bytes(params["reserve"])

    def check_room(self, params: Params) -> None:
        if self.room(params) <= 0:
            raise SampleFailed(f"the host has less than {params['reserve']} free; lower reserve")


class Density(_Crowd):
    name = "density"
    params = {
        "count": Param(_count, 10, least=3),
        "start": Param(one_of("in-sequence", "at-once"), "in-sequence"),
        "reserve": Param(or_auto(units.size), AUTO),
        "swap": Param(units.switch, False),
    }
    headline = "time"

    def measure(self, trial: Trial) -> None:
        params, running = trial.params, []
        self.check_room(params)
        # One that is not timed tells how many fit. While it starts, each takes more than when idle.
        with trial.sandbox() as probe:
            before = self.room(params)
            probe.launch(wrapper.idle())
            each = 2 * max(before - self.room(params), sum(_held([probe]).values()), 16 << 20)

        def launch(sandbox: Sandbox) -> None:
            sandbox.set_off(wrapper.idle())
            running.append(sandbox)

        with _series(running) as series:
            began = time.monotonic()
            if params["start"] == "at-once":
                count = min(params["count"], self.room(params) // each)
                with ThreadPoolExecutor(max(count, 1)) as pool:
                    list(pool.map(launch, [trial.lasting() for _ in range(count)]))
            else:
                while len(running) < params["count"] and self.room(params) >= each:
                    launch(trial.lasting())
            elapsed = time.monotonic() - began
        trial.evidence["series"] = series
        for sandbox in running:
            sandbox.confirm()
        _held(running)
        trial.readings.update(count=len(running), time=elapsed)
        trial.flags += ["stopped-early"] * (len(running) < params["count"])

    def derive(self, output: Output, params: Params) -> Metrics:
        count = metric(output.readings["count"], "1", "higher", zero=True)
        # The time for fewer sandboxes would only look better.
        whole = count["value"] == params["count"]
        return {**({"time": seconds(output.readings["time"])} if whole else {}), "count": count}


@contextmanager
def _series(running: Sequence[Sandbox]) -> Iterator[list[dict[str, float]]]:
    series: list[dict[str, float]] = []
    began, done = time.monotonic(), threading.Event()

    def note() -> None:
        free = procfs.memory()
        point = {"available": free["MemAvailable"], "free": free["MemFree"]}
        point.update(swap=free["SwapTotal"] - free["SwapFree"], sandboxes=len(running))
        series.append({"time": round(time.monotonic() - began, 3), **point})

    def watch() -> None:
        # Ever more seldom, so that a long sample's line stays short.
        while not done.wait(0.25 * (1 + len(series) // 50)):
            note()

    note()
    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield series
    finally:
        done.set()
        watcher.join()
    note()


class Footprint(_Crowd):
    name = area = "footprint"
    params = {
        "count": Param(_count, 5, least=2),
        "settle": Param(units.duration, 2),
        "reserve": Param(or_auto(units.size), AUTO),
    }
    headline = "mean"

    def measure(self, trial: Trial) -> None:
        params = trial.params
        before = procfs.memory()["MemAvailable"]
        for name, count in (("single", 1), ("mean", params["count"])):
            while len(trial.sandboxes) < count:
                self.check_room(params)
                trial.lasting().launch(wrapper.idle())
            time.sleep(params["settle"])
            trial.readings[name] = dict(_held(trial.sandboxes))
        trial.readings["drop"] = before - procfs.memory()["MemAvailable"]

    def derive(self, output: Output, params: Params) -> Metrics:
        sizes = {}
        for name, count in (("mean", params["count"]), ("single", 1)):
            held = output.readings[name]
            sizes[name] = sum(held.values()) / count
            sizes.update({f"{name}_{role}": held[role] / count for role in sorted(held)})
        # This has the kernel's part too, but small sandboxes vanish in the host's own changes.
        sizes["host_mean"] = output.readings["drop"] / params["count"]
        return {name: metric(size, "B", "lower") for name, size in sizes.items() if size > 0}
