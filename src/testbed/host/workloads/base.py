"""What a workload declares."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Callable, ClassVar, Mapping

from ..common import paths, units
from ..common.names import unknown
from ..parsers.metrics import Metrics
from .output import Output
from .trial import Params, Trial

# A param that a host's plan replaces with what suits that host.
AUTO = "auto"


@dataclass(frozen=True)
class Param:
    """`read` brings a suite's value to one spelling, or raises ValueError."""

    read: Callable[[object], Any]
    default: Any = None
    # For an amount of work: the least to which a scale shrinks it. An int keeps it whole.
    least: str | float | None = None


@dataclass(frozen=True)
class Offer:
    """What one host has for the sandboxes of a case."""

    cpus: int
    memory: int
    host_memory: int
    # Its last-level caches together, if it tells.
    cache: int | None
    # The optional images that it may use.
    images: tuple[str, ...]


def one_of(*names: str) -> Callable[[object], str]:
    def read(value: object) -> str:
        if str(value) not in names:
            raise ValueError(unknown("value", value, names))
        return str(value)

    return read


def or_auto(read: Callable[[object], Any]) -> Callable[[object], Any]:
    return lambda value: AUTO if value == AUTO else read(value)


def whole_seconds(value: object) -> int:
    if units.duration(value) % 1:
        raise ValueError("this tool takes time in whole seconds")
    return int(units.duration(value))


class Workload(ABC):
    name: str
    params: Mapping[str, Param] = {}
    area: str
    # Debian's packages of its tools. Figures of different releases of those are not compared.
    packages: tuple[str, ...] = ()
    # The metric that stands for the workload in the closing table and the charts.
    headline: str
    uses_storage = False
    # The names of its processes, by which a profile knows the application.
    programs: tuple[str, ...] = ()
    # It needs perf on the host.
    traces: ClassVar[bool] = False

    def complete(self, params: Params) -> Params:
        """Check the parameters as a whole, and raise ValueError where they do not fit together."""
        return params

    def check_resources(self, params: Params, resources: Mapping[str, Any]) -> None:
        """Raise ValueError where they do not suit the parameters."""
        return

    def fit(self, params: Params, offer: Offer) -> Params:
        """Replace what is AUTO."""
        return params

    def obstacle(self, params: Params, offer: Offer) -> str | None:
        """Why a sandbox with no more than this cannot run it."""
        return None

    def image(self, params: Params) -> str:
        return paths.STANDARD_IMAGE

    def client(self, params: Params) -> str | None:
        """Where its client runs, if it has a server."""
        return None

    def seconds(self, params: Params) -> float:
        """How long the tool is told to run, where that is known."""
        return 0

    def timeout(self, params: Params) -> float:
        """The default deadline of a sample. Fixed work has half an hour."""
        return 120 + 2 * self.seconds(params) if self.seconds(params) else 1800

    def files(self, params: Params) -> dict[str, int]:
        """The files that are filled beforehand. With none, each sample gets an empty folder."""
        return {}

    def file_size(self, params: Params) -> int:
        """The bytes that a sample needs on its storage."""
        return sum(self.files(params).values())

    def lead(self, params: Params) -> str:
        """The headline of one case."""
        return self.headline

    @abstractmethod
    def measure(self, trial: Trial) -> None:
        """Take one sample, or raise SampleFailed or InvalidResult."""

    def derive(self, output: Output, params: Params) -> Metrics:
        """The sample's metrics. `testbed verify` calls this too, on the raw files."""
        return self.read(output.text, params)

    def read(self, text: str, params: Params) -> Metrics:
        """For a workload whose tool prints them."""
        raise NotImplementedError

    def work(self, output: Output, params: Params) -> dict[str, float]:
        """What was done in the window, as `gib` or `request`, for the CPU time of each."""
        return {}
