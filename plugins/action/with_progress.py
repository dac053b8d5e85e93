"""Run a module that may take minutes, and print the elapsed time while it runs."""

from __future__ import annotations

from ..plugin_utils.adapter import Adapter, TaskResult


class ActionModule(Adapter):
    _requires_connection = True

    def act(self, **arguments: object) -> TaskResult:
        with self.showing_progress():
            result: TaskResult = self.run_module(**arguments)
        return result
