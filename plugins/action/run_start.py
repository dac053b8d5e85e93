"""Ship the runner and its plan to the module of the same name."""

from __future__ import annotations

import base64
from pathlib import Path

from testbed import shipping

from ..plugin_utils.adapter import Adapter, Values


class ActionModule(Adapter):
    _requires_connection = True

    def act(self, folder: str, plan: Values, unavailable: Values) -> Values:
        arguments = {
            "plan": shipping.orders(Path(folder), plan, unavailable),
            "runner": base64.b64encode(shipping.runner()).decode(),
        }
        result: Values = self._execute_module(module_args=arguments, task_vars=self.variables)
        if not result.get("failed"):
            self.say(
                "It goes on without this terminal; the same command picks it up again."
                if result["changed"]
                else "Nothing is missing here."
            )
        return result
