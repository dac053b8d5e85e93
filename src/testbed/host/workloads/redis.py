"""The `redis` workload: a key-value store under load."""

from __future__ import annotations

import re
from typing import Sequence, TypedDict, cast

from ..common import paths, units
from ..common.errors import InvalidResult
from ..linux.network import PORT
from ..model import Metrics
from ..parsers import redis
from .base import Param, one_of, whole_seconds
from .output import Output
from .served import CLIENT, Served, ServedParams

_TESTS = one_of(
    "ping_inline",
    "ping_mbulk",
    "set",
    "get",
    "incr",
    "lpush",
    "rpush",
    "lpop",
    "rpop",
    "sadd",
    "hset",
    "zadd",
    "mset",
    "lrange_100",
    "lrange_300",
    "lrange_500",
    "lrange_600",
)
# These tests would find nothing on an empty server, so the matching write test runs first.
_WRITERS = {"get": "set", "lpop": "lpush", "rpop": "rpush"}
# redis-benchmark has no option for a duration. So an untimed run finds the rate, which sets the
# number of requests of the timed run. Both scripts get the command as "$@".
_TRIAL_REQUESTS = 5000
_RATE_FILE = "/dev/shm/testbed-redis-rate"
_FIND_RATE = f'set -o pipefail; "$@" | tail -n 1 | cut -d, -f2 | tr -d \\" >{_RATE_FILE}'
_FOR_A_TIME = (
    f'read -r rate <{_RATE_FILE}; n=$((${{rate%.*}} * $1 + 1)); shift; echo "requests: $n"; '
    'exec "$@" -n "$n"'
)


def _script(text: str, *args: str) -> list[str]:
    return [paths.SHELL, "--norc", "-c", text, "testbed", *args]


def _benchmark(params: RedisParams, address: str, requests: int | None) -> list[str]:
    argv = ["redis-benchmark", "--csv", "-h", address, "-p", str(PORT), "-t", params["test"]]
    if requests:
        argv += ["-n", str(requests)]
    argv += ["-c", str(params["concurrency"]), "-d", str(units.size_bytes(params["size"]))]
    return [*argv, "-P", str(params["pipeline"])]


def _requests(text: str, params: RedisParams) -> int:
    if "requests" in params:
        return int(params["requests"])
    found = re.search(r"^requests: (\d+)$", text, re.M)
    if not found:
        raise InvalidResult("the client did not print its number of requests")
    return int(found[1])


class _RedisOptional(TypedDict, total=False):
    requests: int
    time: int


class RedisParams(ServedParams, _RedisOptional):
    """The checked parameters of `redis`. docs/workloads.md explains each."""

    test: str
    concurrency: int
    size: str
    pipeline: int


class Redis(Served[RedisParams]):
    """Measures a Redis server without persistence, with redis-benchmark as the client."""

    name = "redis"
    area = "applications"
    packages = ("redis-server",)
    params = {
        "client": CLIENT,
        "test": Param(lambda value: _TESTS(str(value).lower()), "set"),
        "requests": Param(units.count, least=10000),
        "time": Param(whole_seconds, least=1),
        "concurrency": Param(units.count, 50),
        "size": Param(units.size, "3"),
        "pipeline": Param(units.count, 1),
    }
    headline = "rate"
    programs = ("redis-*",)

    def complete(self, params: RedisParams) -> RedisParams:
        if "time" not in params:
            given = {"requests": 100000, **params}
            # The keys keep the table's order, which a case's label shows. mypy cannot follow that.
            return cast(RedisParams, {key: given[key] for key in self.params if key in given})
        if "requests" in params:
            raise ValueError("give time (about that long) or requests (fixed work), not both")
        if params["test"] in ("lpop", "rpop") or params["test"].startswith("lrange"):
            raise ValueError(f"{params['test']} needs a list of known length; give it requests")
        return params

    def seconds(self, params: RedisParams) -> float:
        return float(params.get("time", 0))

    def server(self, params: RedisParams, address: str) -> Sequence[str]:
        argv = ["redis-server", "--bind", address, "--port", str(PORT), "--protected-mode", "no"]
        return [*argv, "--save", "", "--dir", "/dev/shm"]

    def load(self, params: RedisParams, address: str) -> Sequence[str]:
        argv = _benchmark(params, address, params.get("requests"))
        return argv if "requests" in params else _script(_FOR_A_TIME, str(params["time"]), *argv)

    def before_load(self, params: RedisParams, address: str) -> list[Sequence[str]]:
        steps: list[Sequence[str]] = []
        requests = params.get("requests", _TRIAL_REQUESTS * params["pipeline"])
        if params["test"] in _WRITERS:
            steps.append(
                _benchmark({**params, "test": _WRITERS[params["test"]]}, address, requests)
            )
        if "requests" not in params:
            steps.append(_script(_FIND_RATE, *_benchmark(params, address, requests)))
        return steps

    def work(self, output: Output, params: RedisParams) -> dict[str, float]:
        """Return the requests, except for LRANGE, whose window includes filling the list."""
        if params["test"].startswith("lrange"):
            return {}
        return {"request": _requests(output.text, params)}

    def read(self, text: str, params: RedisParams) -> Metrics:
        metrics = dict(redis.results(text)).get(params["test"])
        if not metrics:
            raise InvalidResult(f"redis-benchmark has no result for {params['test']}")
        # Its clock counts milliseconds.
        if _requests(text, params) / metrics["rate"]["value"] < 0.02:
            raise InvalidResult("redis-benchmark was too quick for its clock; raise requests")
        return metrics
