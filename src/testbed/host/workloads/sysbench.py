"""sysbench's tests of the CPU, of memory and of files, for a fixed time or for fixed work."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Mapping

from ..common import paths, units
from ..common.errors import InvalidResult
from ..common.files import read_text
from ..engines import wrapper
from ..engines.quota import Ramp
from ..engines.window import Window
from ..parsers import sysbench
from ..parsers.metrics import Metrics
from .base import AUTO, Offer, Param, Workload, one_of, or_auto, whole_seconds
from .file_io import GIB, FileWorkload, check_block, without_fsync_for_reads
from .output import Output
from .trial import Params, Trial

# A working set leaves the cache at this multiple of it, as in STREAM's rules.
_CACHES = 4
# The least for all threads together, and the most for one, whose pass has to fit into a second.
_LEAST_SET, _MOST_BLOCK = 64 << 20, 1 << 30
_FIRST_CPU = Path("/sys/devices/system/cpu/cpu0")


class _Sysbench(Workload):
    packages = ("sysbench",)
    programs = ("sysbench",)
    # The param that asks for fixed work.
    amount: str

    def complete(self, params: Params) -> Params:
        if self.amount in params and "time" in params:
            raise ValueError(f"give time (a fixed time) or {self.amount} (fixed work), not both")
        return params if self.amount in params else {**params, "time": params.get("time", 10)}

    def seconds(self, params: Params) -> float:
        return float(params.get("time", 0))

    def command(self, params: Params, events: int, *options: str) -> list[str]:
        """Both limits are always given: left to itself, sysbench ends fixed work after 10 s."""
        limits = [f"--time={params.get('time', 0)}", f"--events={events}"]
        test = self.name.partition("-")[2]
        return ["sysbench", test, f"--threads={params['threads']}", *options, *limits, "run"]

    def done(self, report: sysbench.Report, params: Params) -> bool:
        """Whether all of the fixed work was done."""
        raise NotImplementedError

    def read(self, text: str, params: Params) -> Metrics:
        report = sysbench.report(text)
        if self.amount in params:
            if not self.done(report, params):
                raise InvalidResult(f"sysbench ended short of {self.amount} {params[self.amount]}")
            return report.metrics
        if report.elapsed < 0.95 * params["time"]:
            raise InvalidResult(f"sysbench ran for {report.elapsed} of {params['time']} s")
        # A fixed time is the same on every stack, and would only read as "equivalent".
        return {name: metric for name, metric in report.metrics.items() if name != "time"}


class SysbenchCpu(_Sysbench):
    name = "sysbench-cpu"
    area = "CPU"
    params = {
        "threads": Param(units.count, 1),
        "max_prime": Param(lambda value: units.whole(value, least=3), 10000),
        "time": Param(whole_seconds, least=1),
        "events": Param(units.count, least=1000),
        "quota_step": Param(units.number),
    }
    headline = "rate"
    amount = "events"

    def check_resources(self, params: Params, resources: Mapping[str, Any]) -> None:
        if "quota_step" in params and resources.get("cpus", 1) % 1 == 0:
            raise ValueError("quota_step raises a quota; give resources.cpus, such as 0.5")

    def done(self, report: sysbench.Report, params: Params) -> bool:
        return bool(report.events >= params["events"])

    def measure(self, trial: Trial) -> None:
        params = trial.params
        argv = self.command(
            params, params.get("events", 0), f"--cpu-max-prime={params['max_prime']}"
        )
        if "quota_step" not in params:
            trial.run(argv)
            return
        sandbox = trial.lasting()
        with Ramp(sandbox, params["quota_step"], params["threads"]) as ramp:
            trial.window = Window(listener=ramp.listen)
            sandbox.run(wrapper.tool(argv, prepare=[wrapper.SETTLE]), trial.window)
        trial.evidence["quotas"] = ramp.quotas


def _working_set(params: Params) -> int:
    buffers = params["threads"] if params.get("scope") == "local" else 1
    return int(units.size_bytes(params["bs"]) * buffers)


def _cache_in_reach(total: int, threads: int) -> int:
    """A thread uses one of the host's last-level caches, of which a large host has many."""
    sizes = [read_text(path) or "" for path in _FIRST_CPU.glob("cache/index*/size")]
    one = max((int(size[:-1]) << 10 for size in sizes if size.endswith("K")), default=total)
    return min(total, one * threads)


class SysbenchMemory(_Sysbench):
    name = "sysbench-memory"
    area = "memory"
    params = {
        "access": Param(one_of("sequential", "random"), "sequential"),
        "operation": Param(one_of("write", "read"), "write"),
        "bs": Param(or_auto(units.size), "1m"),
        "threads": Param(units.count, 1),
        "scope": Param(one_of("global", "local")),
        "time": Param(whole_seconds, least=1),
        "total": Param(units.size, least="4g"),
    }
    headline = "bandwidth"
    amount = "total"

    def complete(self, params: Params) -> Params:
        if params["bs"] == AUTO:
            if "total" in params:
                raise ValueError("bs: auto differs between hosts; give a time, or a size as bs")
            return super().complete({**params, "scope": params.get("scope", "local")})
        block = units.size_bytes(params["bs"])
        if block < 8 or block & (block - 1):
            raise ValueError(f"sysbench needs a bs that is a power of 2, and not {params['bs']}")
        if "total" in params and units.size_bytes(params["total"]) < block * params["threads"]:
            raise ValueError("sysbench would do nothing; raise total to bs times threads, or more")
        return super().complete(params)

    def fit(self, params: Params, offer: Offer) -> Params:
        if params["bs"] != AUTO:
            return params
        buffers = params["threads"] if params["scope"] == "local" else 1
        wanted = max(_CACHES * (offer.cache or 0), _LEAST_SET)
        block = 1 << 20
        while (
            block * buffers < wanted
            and block < _MOST_BLOCK
            and 2 * block * buffers <= offer.memory / 3
        ):
            block *= 2
        return {**params, "bs": units.size(block)}

    def obstacle(self, params: Params, offer: Offer) -> str | None:
        needed = _working_set(params)
        if needed > 0.8 * offer.memory:
            return (
                f"the buffers take {units.mebibytes(needed)} of the sandbox's "
                f"{units.mebibytes(offer.memory)}; raise resources.memory, or lower bs"
            )
        return None

    def done(self, report: sysbench.Report, params: Params) -> bool:
        return "time" in report.metrics

    def measure(self, trial: Trial) -> None:
        params = trial.params
        options = [
            f"--memory-access-mode={'rnd' if params['access'] == 'random' else 'seq'}",
            f"--memory-oper={params['operation']}",
            f"--memory-block-size={units.size_bytes(params['bs'])}",
            f"--memory-total-size={units.size_bytes(params['total']) if 'total' in params else 0}",
        ]
        if "scope" in params:
            options.append(f"--memory-scope={params['scope']}")
        cache = trial.site.cache
        if not cache or _working_set(params) < _CACHES * _cache_in_reach(cache, params["threads"]):
            trial.flags.append("cpu-cached")
        trial.run(self.command(params, 0, *options))

    def work(self, output: Output, params: Params) -> dict[str, float]:
        """The window also holds the first touch of the buffers, which is long for `bs: auto`."""
        if "scope" in params:
            return {}
        return {"gib": sysbench.report(output.text).events * units.size_bytes(params["bs"]) / GIB}


class SysbenchFileio(_Sysbench, FileWorkload):
    name = "sysbench-fileio"
    params = {
        "mode": Param(one_of("seqrd", "rndrd", "seqwr", "seqrewr", "rndwr", "rndrw"), "seqrd"),
        "bs": Param(units.size, "16k"),
        "size": Param(units.size, "256m", least="16m"),
        "files": Param(units.count, 16),
        "direct": Param(units.switch, False),
        "fsync": Param(units.whole),
        "threads": Param(units.count, 1),
        "time": Param(whole_seconds, least=1),
        "requests": Param(units.count, least=10000),
    }
    headline = "bandwidth"
    amount = "requests"

    def complete(self, params: Params) -> Params:
        check_block(params, self.file_size(params) // params["files"])
        if self.file_size(params) % (params["files"] * units.size_bytes(params["bs"])):
            raise ValueError("size has to be a multiple of files times bs")
        if params["files"] > 256:
            raise ValueError("files is more than 256; lower it")
        if params["mode"] == "rndrw" and "requests" in params:
            raise ValueError("rndrw has no fixed number of writes to sync; give it a time")
        return super().complete(without_fsync_for_reads(params, "w" in params["mode"], 100))

    def file_size(self, params: Params) -> int:
        return units.size_bytes(params["size"])

    def files(self, params: Params) -> dict[str, int]:
        """For seqwr, sysbench makes them as it goes."""
        count, size = params["files"] * (params["mode"] != "seqwr"), self.file_size(params)
        return {f"test_file.{number}": size // count for number in range(count)}

    def done(self, report: sysbench.Report, params: Params) -> bool:
        return report.events >= self._events(params)

    def _events(self, params: Params) -> int:
        """sysbench counts the fsync of each file as an event too."""
        requests, fsync = params.get("requests", 0), params.get("fsync", 0)
        syncs = (requests - 1) // fsync * params["files"] if fsync and requests else 0
        return int(requests + syncs)

    def measure(self, trial: Trial) -> None:
        params, fsync = trial.params, trial.params.get("fsync", 0)
        options = [
            f"--file-test-mode={params['mode']}",
            f"--file-num={params['files']}",
            f"--file-total-size={self.file_size(params)}",
            f"--file-block-size={units.size_bytes(params['bs'])}",
            f"--file-fsync-freq={fsync}",
            f"--file-fsync-end={'on' if fsync else 'off'}",
            *["--file-extra-flags=direct"] * params["direct"],
        ]
        argv = [
            "env",
            "-C",
            paths.DATA_MOUNT,
            *self.command(params, self._events(params), *options),
        ]
        self.run(trial, argv, ["sysbench", "--version"])

    def reported(self, output: Output, params: Params) -> dict[str, float]:
        report, block = sysbench.report(output.text), units.size_bytes(params["bs"])
        rates = {d: report.metrics.get(f"{d}s", {"value": 0})["value"] for d in ("read", "write")}
        return {d: rate * report.elapsed * block for d, rate in rates.items()}
