"""Run a module that may take minutes, and print the elapsed time while it runs."""

from __future__ import annotations

from collections.abc import Mapping

from testbed.host.common.errors import Refusal

from ..plugin_utils.adapter import Adapter, TaskResult, plain


class ActionModule(Adapter):
    _requires_connection = True

    def arguments(self) -> Mapping[str, object]:
        """The task's arguments as they are, since the module validates them."""
        if self._task.action.rpartition(".")[2] in ("with_progress", "patient"):
            raise Refusal(f"{self._task.action} only runs other modules; name the module instead")
        return dict(plain(self._task.args))

    def act(self, **arguments: object) -> TaskResult:
        with self.showing_progress():
            result: TaskResult = self.run_module(**arguments)
        return result
