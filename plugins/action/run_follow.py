"""Print a host's progress until its runner ends."""

from __future__ import annotations

from ansible.errors import AnsibleConnectionFailure

from testbed.remote.run_progress import follow
from testbed.store import folder

from ..plugin_utils.adapter import TaskResult
from ..plugin_utils.shell_adapter import ShellAdapter


class Followed(TaskResult):
    """The result of this action."""

    folder: str
    run: str


class ActionModule(ShellAdapter):
    def act(self, results_dir: str, run: str | None, patience: float) -> Followed:
        found = folder.find(results_dir, run)
        try:
            follow(found.name, self.shell, self.display, patience)
        except ConnectionError as error:
            raise AnsibleConnectionFailure(
                f"the connection is lost ({error}); run {found.name} continues on the host, and "
                "the same command picks it up"
            ) from None
        return {"folder": str(found), "run": found.name}
