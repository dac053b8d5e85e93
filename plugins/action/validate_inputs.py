"""Fail if any host's input is invalid, or if the hosts differ in a setting of the whole run."""

from __future__ import annotations

from testbed.host.common.errors import Refusal
from testbed.host.model import CheckedInput, InputProblem
from testbed.planning import settings

from ..plugin_utils.adapter import Adapter, TaskResult


class Validated(TaskResult):
    """The result of this action."""

    # All hosts of the run. Unlike Ansible's own list, it keeps those that fail later.
    hosts: list[str]


class ActionModule(Adapter):
    def act(self, checked: dict[str, CheckedInput | InputProblem]) -> Validated:
        problems = settings.problems(checked)
        if problems:
            raise Refusal("\n".join(problems))
        return {"hosts": list(checked)}
