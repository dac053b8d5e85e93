"""sysbench's search for primes, for a fixed time or a fixed number of events."""

from __future__ import annotations

from .. import inside, units
from ..errors import InvalidResult
from ..parsers import sysbench
from ..parsers.metrics import Metrics
from .base import Param, Params, Trial, Workload


class SysbenchCpu(Workload):
    name = "sysbench-cpu"
    params = {
        "threads": Param(units.count, 1),
        "max_prime": Param(lambda value: units.whole(value, least=3), 10000),
        "time": Param(units.duration),
        "events": Param(units.count),
    }
    headline = "rate"

    def complete(self, params: Params) -> Params:
        if "events" in params:
            if "time" in params:
                raise ValueError("give time (a fixed time) or events (fixed work), not both")
            return params
        if params.get("time", 10) % 1:
            raise ValueError("sysbench takes time in whole seconds")
        return {**params, "time": params.get("time", 10)}

    def seconds(self, params: Params) -> float:
        return float(params.get("time", 0))

    def timeout(self, params: Params) -> float:
        return 1800 if "events" in params else super().timeout(params)

    def measure(self, trial: Trial) -> Metrics:
        params = trial.params
        # Both limits are always given: left to itself, sysbench ends fixed work after 10 s.
        argv = [
            "sysbench",
            "cpu",
            f"--threads={params['threads']}",
            f"--cpu-max-prime={params['max_prime']}",
            f"--time={params.get('time', 0)}",
            f"--events={params.get('events', 0)}",
            "run",
        ]
        with trial.sandbox() as sandbox:
            text = sandbox.run(inside.tool(argv, prepare=[inside.SETTLE])).text
        return self.read(text, params)

    def read(self, text: str, params: Params) -> Metrics:
        metrics = sysbench.parse(text)
        events, elapsed = sysbench.totals(text)
        if "events" in params:
            if events < params["events"]:
                raise InvalidResult(f"sysbench did {events} of {params['events']} events")
            return metrics
        if elapsed < 0.95 * params["time"]:
            raise InvalidResult(f"sysbench ran for {elapsed} of {params['time']} s")
        # A fixed time is the same on every stack, and would only read as "equivalent".
        return {"rate": metrics["rate"]}
