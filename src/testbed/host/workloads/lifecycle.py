"""The `lifecycle` workload: how long a sandbox takes to start and to end."""

from __future__ import annotations

from ..common.errors import SampleFailed
from ..engines import wrapper
from ..engines.container import Container
from ..model import Metrics, Params
from ..parsers.metrics import seconds
from .base import Workload
from .output import Output
from .trial import Trial


class Lifecycle(Workload):
    """Times a sandbox's first output, and the engine's create, start, stop and remove steps."""

    name = "lifecycle"
    area = "containers"
    headline = "first_output"
    measures_start = True

    def timeout(self, params: Params) -> float:
        return 120

    def measure(self, trial: Trial) -> None:
        with trial.sandbox() as sandbox:
            first_output = sandbox.run(wrapper.greeting()).first_output
        if first_output is None:
            raise SampleFailed("the sandbox printed nothing")
        times = trial.readings["times"] = {"first_output": first_output}
        if sandbox.boot is not None:
            times["boot"] = sandbox.boot
        # Without an engine there are no such steps, and so no such metrics.
        if isinstance(sandbox, Container):
            with trial.sandbox() as second:
                assert isinstance(second, Container)
                for step in (second.create, second.start, second.stop, second.remove):
                    times[step.__name__] = step()

    def derive(self, output: Output, params: Params) -> Metrics:
        return {step: seconds(time) for step, time in output.readings["times"].items()}
