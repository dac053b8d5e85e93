"""The `lifecycle` workload: how long a sandbox takes to start and to end."""

from __future__ import annotations

import time

from ..common.errors import SampleFailed
from ..engines import wrapper
from ..engines.container import Container
from ..model import Metrics, Params
from ..parsers.metrics import seconds
from .base import Workload
from .output import Output
from .trial import Trial

# The seconds that an image's program gets to start, or to fail, before it is stopped.
_PROGRAM_START = 1


class Lifecycle(Workload):
    """Times a sandbox's first output, and the engine's create, start, stop and remove steps."""

    name = "lifecycle"
    area = "containers"
    headline = "first_output"
    measures_start = True
    takes_image = True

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
                times["create"], times["start"] = second.create(), second.start()
                if trial.spec.program:
                    time.sleep(_PROGRAM_START)
                    second.check_running()
                times["stop"], times["remove"] = second.stop(), second.remove()

    def derive(self, output: Output, params: Params) -> Metrics:
        return {step: seconds(took) for step, took in output.readings["times"].items()}
