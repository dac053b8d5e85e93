"""Print which statements of a study the hosts can decide."""

from __future__ import annotations

from ansible.utils.display import Display

from testbed.host.model import Plan, Suite, Survey
from testbed.planning import outlook

from ..plugin_utils.adapter import Adapter, TaskResult


class ActionModule(Adapter):
    def act(self, suite: Suite, plans: list[Plan], surveys: list[Survey]) -> TaskResult:
        # It is about all hosts, so no host's name goes before it.
        Display().display(outlook.describe(suite, plans, surveys))
        return {}
