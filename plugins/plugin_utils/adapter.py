"""What the action plugins share: plain arguments in, a Refusal as a failed task out."""

from __future__ import annotations

import itertools
import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from testbed.config.redact_urls import concealed
from testbed.host.common.errors import Refusal

Values = dict[str, Any]
_TICK = 10
_NO_PASSWORD = re.compile("sudo: a password is required|Missing sudo password")
_ASK_FOR_PASSWORD = (
    "sudo on this host needs a password; add -K to be asked for it, or set ansible_become_password"
)


def plain(value: Any) -> Any:
    """Without Ansible's lazy containers and tags."""
    return json.loads(json.dumps(value, default=str))


class Adapter(ActionBase):
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: Values | None = None) -> Values:
        super().run(tmp, task_vars)
        self.variables = task_vars or {}
        self.host = str(self.variables["inventory_hostname"])
        try:
            result = {"changed": False, **self.act(**plain(self._task.args))}
        except (Refusal, OSError) as error:
            result = {"failed": True, "msg": str(error)}
        except AnsibleError as error:
            if not _NO_PASSWORD.search(str(error)):
                raise
            result = {"failed": True, "msg": str(error)}
        finally:
            # Without pipelining, running a module leaves a folder on the host.
            self._remove_tmp_path(self._connection._shell.tmpdir)
        if result.get("failed") and _NO_PASSWORD.search(str(result)):
            return {"failed": True, "msg": _ASK_FOR_PASSWORD}
        return {**result, "msg": concealed(result["msg"])} if "msg" in result else result

    def act(self, *args: Any, **kwargs: Any) -> Values:
        """Do the task, given its arguments by name."""
        raise NotImplementedError

    def say(self, text: str) -> None:
        for line in text.splitlines():
            Display().display(f"[{self.host}] {line}")

    @contextmanager
    def ticking(self) -> Iterator[None]:
        """Show that something slow is still at work."""
        done = threading.Event()

        def tick() -> None:
            for seconds in itertools.count(_TICK, _TICK):
                if done.wait(_TICK):
                    return
                self.say(f"{seconds} s at work on: {self._task.name}")

        ticker = threading.Thread(target=tick)
        ticker.start()
        try:
            yield
        finally:
            done.set()
            ticker.join()
