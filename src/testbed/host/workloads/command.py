"""Any program in the image, timed inside its sandbox."""

from __future__ import annotations

import re
import shlex

from .. import inside
from ..errors import InvalidResult
from ..parsers.metrics import Metric, Metrics, seconds
from ..process import Finished
from ..window import Window
from .base import Param, Workload
from .trial import Params, Trial

_ONE_STRING = 'give the whole command as one string, such as "sleep 0.1" (a list is an axis)'


def command_line(value: object) -> str:
    text = str(value).lower() if isinstance(value, bool) else value
    if not isinstance(text, str) or "\0" in text or re.match(r"\s*(-|[\d.]*$)", text):
        raise ValueError(f"{value!r} is not a command; {_ONE_STRING}")
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise ValueError(f"{text!r} has an unclosed quote or escape") from error
    bare = re.sub(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", "", text.strip())
    operator = re.search(r"[|&;<>`$*?\n]|(?<=\s)#", bare)
    if operator:
        raise ValueError(
            f"{text!r} has the shell's {operator[0]!r}, but no shell runs it; write sh -c '...'"
        )
    return shlex.join(words)


def elapsed(window: Window, result: Finished) -> Metric:
    if window.inside is None:
        raise InvalidResult("the sandbox did not report the program's start and end")
    if window.inside > result.seconds * 1.01:
        raise InvalidResult(
            f"the sandbox's clock jumped: {window.inside} s inside, {result.seconds:.6f} s outside"
        )
    return seconds(window.inside)


class Command(Workload):
    name = "command"
    params = {"argv": Param(command_line)}
    headline = "time"

    def complete(self, params: Params) -> Params:
        if "argv" not in params:
            raise ValueError(f"argv is missing; {_ONE_STRING}")
        return params

    def timeout(self, params: Params) -> float:
        return 600

    def measure(self, trial: Trial) -> Metrics:
        result = trial.lasting().run(inside.tool(shlex.split(trial.params["argv"])), trial.window)
        return {"time": elapsed(trial.window, result)}
