"""Run a module that may take minutes, and show that it is still at work."""

from __future__ import annotations

from ..plugin_utils.adapter import Adapter, Values


class ActionModule(Adapter):
    _requires_connection = True

    def act(self, **arguments: object) -> Values:
        with self.ticking():
            result: Values = self._execute_module(module_args=arguments, task_vars=self.variables)
        return result
