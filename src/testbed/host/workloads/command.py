"""The `command` workload: any program in the image, timed inside its sandbox."""

from __future__ import annotations

import re
import shlex
from typing import TypedDict

from ..common.errors import InvalidResult
from ..engines import wrapper
from ..model import Metric, Metrics
from ..parsers.metrics import seconds
from .base import Param, Workload
from .output import Output
from .trial import Trial

_ONE_STRING = 'give the whole command as one string, such as "sleep 0.1" (a list is an axis)'


def command_line(value: object) -> str:
    """Check a command given as one string, and return it with canonical quoting.

    No shell runs it, so a shell operator raises ValueError.
    """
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


def elapsed(output: Output) -> Metric:
    """Return the program's run time by the sandbox's clock, checked against the host's clock."""
    within = wrapper.seconds(wrapper.report(output.stderr))
    if within is None:
        raise InvalidResult("the sandbox did not report the program's start and end")
    if within > output.seconds * 1.01:
        raise InvalidResult(
            f"the sandbox's clock jumped: {within} s inside, {output.seconds:.6f} s outside"
        )
    return seconds(within)


class CommandParams(TypedDict):
    """The checked parameters of `command`. docs/workloads.md explains each."""

    argv: str


class Command(Workload[CommandParams]):
    """Times one command of the suite's choice, without the start and removal of its sandbox."""

    name = "command"
    area = "commands"
    params = {"argv": Param(command_line)}
    headline = "time"

    def complete(self, params: CommandParams) -> CommandParams:
        if "argv" not in params:
            raise ValueError(f"argv is missing; {_ONE_STRING}")
        return params

    def timeout(self, params: CommandParams) -> float:
        return 600

    def measure(self, trial: Trial[CommandParams]) -> None:
        sandbox, argv = trial.open_sandbox(), shlex.split(trial.params["argv"])
        prepare = wrapper.pause(sandbox.placing.settle_seconds)
        sandbox.run(wrapper.tool(argv, prepare=prepare), trial.window)

    def derive(self, output: Output, params: CommandParams) -> Metrics:
        return {"time": elapsed(output)}
