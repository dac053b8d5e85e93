"""Show a host's progress until its runner ends."""

from __future__ import annotations

from ansible.errors import AnsibleConnectionFailure

from testbed.remote.run_progress import follow
from testbed.store import folder

from ..plugin_utils.adapter import Values
from ..plugin_utils.watching import Watcher


class ActionModule(Watcher):
    def act(self, results_dir: str, run: str | None, patience: float) -> Values:
        found = folder.find(results_dir, run)
        try:
            follow(found.name, self.shell, self.say, patience)
        except ConnectionError as error:
            raise AnsibleConnectionFailure(
                f"the connection is lost ({error}); run {found.name} goes on without it, and the "
                "same command picks it up"
            ) from None
        return {"folder": str(found), "run": found.name}
