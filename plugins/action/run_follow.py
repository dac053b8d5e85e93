"""Show a host's progress until its runner ends."""

from __future__ import annotations

from testbed.following import follow
from testbed.results import folder

from ..plugin_utils.adapter import Adapter, Values


class ActionModule(Adapter):
    _requires_connection = True

    def act(self, results_dir: str, run: str | None) -> Values:
        found = folder.find(results_dir, run)
        follow(found.name, self._shell, self.say)
        return {"folder": str(found), "run": found.name}

    def _shell(self, command: str) -> str:
        return str(self._low_level_execute_command(command, sudoable=False)["stdout"])
