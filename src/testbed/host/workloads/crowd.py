"""Many idle sandboxes: how long they take to start, and how much memory."""

from __future__ import annotations

import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Iterator, Sequence

from .. import inside, procfs, roles, units
from ..engines.base import Sandbox
from ..errors import InvalidResult, SampleFailed
from ..parsers.metrics import Metrics, metric, seconds
from .base import AUTO, Offer, Param, Workload, one_of, or_auto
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
        processes = roles.of(sandbox)
        if not processes:
            raise InvalidResult("a sandbox ended while it should have been idle")
        for entry, role in processes.items():
            sizes = re.findall(r"^(?:Swap)?Pss: +(\d+) kB", entry.read("smaps_rollup"), re.M)
            found[role] += sum(map(int, sizes)) << 10
    return found


class _Crowd(Workload):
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
        "count": Param(_count, 10),
        "start": Param(one_of("in-sequence", "at-once"), "in-sequence"),
        "reserve": Param(or_auto(units.size), AUTO),
        "swap": Param(units.switch, False),
    }
    headline = "time"

    def measure(self, trial: Trial) -> Metrics:
        params, running = trial.params, []
        self.check_room(params)
        # One that is not timed tells how many fit. While it starts, each takes more than when idle.
        with trial.sandbox() as probe:
            before = self.room(params)
            probe.launch(inside.idle())
            each = 2 * max(before - self.room(params), sum(_held([probe]).values()), 16 << 20)

        def launch(sandbox: Sandbox) -> None:
            sandbox.launch(inside.idle())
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
        _held(running)
        metrics = {"count": metric(len(running), "1", "higher", zero=True)}
        if len(running) < params["count"]:
            # The time for fewer sandboxes would only look better.
            trial.flags.append("stopped-early")
            return metrics
        return {"time": seconds(elapsed), **metrics}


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
    name = "footprint"
    params = {
        "count": Param(_count, 5),
        "settle": Param(units.duration, 2),
        "reserve": Param(or_auto(units.size), AUTO),
    }
    headline = "mean"

    def measure(self, trial: Trial) -> Metrics:
        params, metrics = trial.params, {}
        before = procfs.memory()["MemAvailable"]
        for name, count in (("single", 1), ("mean", params["count"])):
            while len(trial.sandboxes) < count:
                self.check_room(params)
                trial.lasting().launch(inside.idle())
            time.sleep(params["settle"])
            held = _held(trial.sandboxes)
            sizes = {
                name: sum(held.values()),
                **{f"{name}_{r}": n for r, n in sorted(held.items())},
            }
            metrics.update({key: metric(n / count, "B", "lower") for key, n in sizes.items()})
        # This has the kernel's part too, but small sandboxes vanish in the host's own changes.
        drop = (before - procfs.memory()["MemAvailable"]) / params["count"]
        return {**metrics, **({"host_mean": metric(drop, "B", "lower")} if drop > 0 else {})}
