"""Redis, without persistence, under redis-benchmark."""

from __future__ import annotations

import re
from typing import Sequence

from ..common import paths, units
from ..common.errors import InvalidResult
from ..linux.network import PORT
from ..parsers import redis
from ..parsers.metrics import Metrics
from .base import Param, one_of, whole_seconds
from .output import Output
from .served import CLIENT, Served
from .trial import Params

_TESTS = one_of(
    *("ping_inline", "ping_mbulk", "set", "get", "incr", "lpush", "rpush", "lpop", "rpop", "sadd"),
    *("hset", "zadd", "mset", *(f"lrange_{n}" for n in (100, 300, 500, 600))),
)
# On an empty server, these would find nothing.
_WRITERS = {"get": "set", "lpop": "lpush", "rpop": "rpush"}
# redis-benchmark takes no time. So an untimed run tells its rate, and that sets the timed run's
# requests. Both scripts get the command as "$@".
_TRIAL_REQUESTS = 5000
_RATE_FILE = "/dev/shm/testbed-redis-rate"
_FIND_RATE = f'set -o pipefail; "$@" | tail -n 1 | cut -d, -f2 | tr -d \\" >{_RATE_FILE}'
_FOR_A_TIME = (
    f'read -r rate <{_RATE_FILE}; n=$((${{rate%.*}} * $1 + 1)); shift; echo "requests: $n"; '
    'exec "$@" -n "$n"'
)


def _script(text: str, *args: str) -> list[str]:
    return [paths.SHELL, "--norc", "-c", text, "testbed", *args]


def _benchmark(params: Params, address: str, requests: int | None) -> list[str]:
    argv = ["redis-benchmark", "--csv", "-h", address, "-p", str(PORT), "-t", params["test"]]
    if requests:
        argv += ["-n", str(requests)]
    argv += ["-c", str(params["concurrency"]), "-d", str(units.size_bytes(params["size"]))]
    return [*argv, "-P", str(params["pipeline"])]


def _requests(text: str, params: Params) -> int:
    if "requests" in params:
        return int(params["requests"])
    found = re.search(r"^requests: (\d+)$", text, re.M)
    if not found:
        raise InvalidResult("the client did not tell its number of requests")
    return int(found[1])


class Redis(Served):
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

    def complete(self, params: Params) -> Params:
        if "time" not in params:
            given = {"requests": 100000, **params}
            return {key: given[key] for key in self.params if key in given}
        if "requests" in params:
            raise ValueError("give time (about that long) or requests (fixed work), not both")
        if params["test"] in ("lpop", "rpop") or params["test"].startswith("lrange"):
            raise ValueError(f"{params['test']} needs a list of known length; give it requests")
        return params

    def seconds(self, params: Params) -> float:
        return float(params.get("time", 0))

    def server(self, params: Params, address: str) -> Sequence[str]:
        argv = ["redis-server", "--bind", address, "--port", str(PORT), "--protected-mode", "no"]
        return [*argv, "--save", "", "--dir", "/dev/shm"]

    def load(self, params: Params, address: str) -> Sequence[str]:
        argv = _benchmark(params, address, params.get("requests"))
        return argv if "requests" in params else _script(_FOR_A_TIME, str(params["time"]), *argv)

    def before_load(self, params: Params, address: str) -> list[Sequence[str]]:
        steps: list[Sequence[str]] = []
        requests = params.get("requests", _TRIAL_REQUESTS * params["pipeline"])
        if params["test"] in _WRITERS:
            steps.append(
                _benchmark({**params, "test": _WRITERS[params["test"]]}, address, requests)
            )
        if "requests" not in params:
            steps.append(_script(_FIND_RATE, *_benchmark(params, address, requests)))
        return steps

    def work(self, output: Output, params: Params) -> dict[str, float]:
        """For LRANGE, the window also holds the filling of the list."""
        if params["test"].startswith("lrange"):
            return {}
        return {"request": _requests(output.text, params)}

    def read(self, text: str, params: Params) -> Metrics:
        metrics = dict(redis.results(text)).get(params["test"])
        if not metrics:
            raise InvalidResult(f"redis-benchmark has no result for {params['test']}")
        # Its clock counts milliseconds.
        if _requests(text, params) / metrics["rate"]["value"] < 0.02:
            raise InvalidResult("redis-benchmark was too quick for its clock; raise requests")
        return metrics
