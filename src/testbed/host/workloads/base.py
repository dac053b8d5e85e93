"""What a workload declares, and what it is given for one sample."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, Callable, ClassVar, Dict, Mapping

from ..engines import ENGINES
from ..engines.base import Sandbox, Spec
from ..names import unknown
from ..parsers.metrics import Metrics
from ..storage import Target
from ..transcript import Transcript

Params = Dict[str, Any]


@dataclass(frozen=True)
class Param:
    """`read` brings a suite's value to one spelling, or raises ValueError."""

    read: Callable[[object], Any]
    default: Any = None


def one_of(*names: str) -> Callable[[object], str]:
    def read(value: object) -> str:
        if value not in names:
            raise ValueError(unknown("value", value, names))
        return str(value)

    return read


@dataclass
class Trial:
    """One sample in the making. The workload adds its flags and evidence."""

    spec: Spec
    params: Params
    transcript: Transcript
    target: Target | None = None
    flags: list[str] = field(default_factory=list)
    evidence: dict[str, Any] = field(default_factory=dict)
    sandboxes: list[Sandbox] = field(default_factory=list)

    def sandbox(self) -> Sandbox:
        self.sandboxes.append(ENGINES[self.spec.stack["engine"]](self.spec, self.transcript))
        return self.sandboxes[-1]


class Workload(ABC):
    name: ClassVar[str]
    params: ClassVar[Mapping[str, Param]] = {}
    # The metric that stands for the workload in the closing table and the charts.
    headline: ClassVar[str]
    uses_storage: ClassVar[bool] = False

    def complete(self, params: Params) -> Params:
        """Check the parameters as a whole, and raise ValueError where they do not fit together."""
        return params

    def seconds(self, params: Params) -> float:
        """How long the tool is told to run, where that is known."""
        return 0

    def timeout(self, params: Params) -> float:
        """The default deadline of a sample."""
        return 120 + 2 * self.seconds(params)

    def file_size(self, params: Params) -> int:
        """The bytes that a sample needs on its storage."""
        return 0

    @abstractmethod
    def measure(self, trial: Trial) -> Metrics:
        """Take one sample, or raise SampleFailed or InvalidResult."""
