"""Fail if any host's input is bad, or if the hosts disagree about the run."""

from __future__ import annotations

from testbed.host.common.errors import Refusal
from testbed.planning import settings

from ..plugin_utils.adapter import Adapter, Values


class ActionModule(Adapter):
    def act(self, checked: Values) -> Values:
        problems = settings.problems(checked)
        if problems:
            raise Refusal("\n".join(problems))
        return {"hosts": list(checked)}
