"""Say how far a host's run has come."""

from __future__ import annotations

from testbed.remote.run_progress import status

from ..plugin_utils.adapter import Values
from ..plugin_utils.watching import Watcher


class ActionModule(Watcher):
    def act(self, run: str | None) -> Values:
        self.say("\n".join(status(run, self.shell)))
        return {}
