"""Redis, without persistence, under redis-benchmark."""

from __future__ import annotations

from typing import Sequence

from .. import units
from ..errors import InvalidResult
from ..network import PORT
from ..parsers import redis
from ..parsers.metrics import Metrics
from .base import Param, one_of
from .output import Output
from .served import CLIENT, Served
from .trial import Params

_TESTS = one_of(
    *("ping_inline", "ping_mbulk", "set", "get", "incr", "lpush", "rpush", "lpop", "rpop", "sadd"),
    *("hset", "zadd", "mset", *(f"lrange_{n}" for n in (100, 300, 500, 600))),
)
# On an empty server, these would find nothing.
_WRITERS = {"get": "set", "lpop": "lpush", "rpop": "rpush"}


class Redis(Served):
    name = "redis"
    area = "applications"
    packages = ("redis-server",)
    params = {
        "client": CLIENT,
        "test": Param(lambda value: _TESTS(str(value).lower()), "set"),
        "requests": Param(units.count, 100000, least=10000),
        "concurrency": Param(units.count, 50),
        "size": Param(units.size, "3"),
        "pipeline": Param(units.count, 1),
    }
    headline = "rate"
    programs = ("redis-*",)

    def server(self, params: Params, address: str) -> Sequence[str]:
        argv = ["redis-server", "--bind", address, "--port", str(PORT), "--protected-mode", "no"]
        return [*argv, "--save", "", "--dir", "/dev/shm"]

    def load(self, params: Params, address: str) -> Sequence[str]:
        argv = ["redis-benchmark", "--csv", "-h", address, "-p", str(PORT), "-t", params["test"]]
        argv += ["-n", str(params["requests"]), "-c", str(params["concurrency"])]
        return [*argv, "-d", str(units.size_bytes(params["size"])), "-P", str(params["pipeline"])]

    def before_load(self, params: Params, address: str) -> list[Sequence[str]]:
        writer = _WRITERS.get(params["test"])
        return [self.load({**params, "test": writer}, address)] if writer else []

    def work(self, output: Output, params: Params) -> dict[str, float]:
        """For LRANGE, the window also holds the filling of the list."""
        return {} if params["test"].startswith("lrange") else super().work(output, params)

    def read(self, text: str, params: Params) -> Metrics:
        metrics = dict(redis.results(text)).get(params["test"])
        if not metrics:
            raise InvalidResult(f"redis-benchmark has no result for {params['test']}")
        # Its clock counts milliseconds.
        if params["requests"] / metrics["rate"]["value"] < 0.02:
            raise InvalidResult("redis-benchmark was too quick for its clock; raise requests")
        return metrics
