"""Print the progress of a host's run."""

from __future__ import annotations

from testbed.remote.run_progress import status

from ..plugin_utils.adapter import TaskResult
from ..plugin_utils.shell_adapter import ShellAdapter


class ActionModule(ShellAdapter):
    def act(self, run: str | None) -> TaskResult:
        self.display("\n".join(status(run, self.shell)))
        return {}
