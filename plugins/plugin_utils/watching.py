"""The base of the actions that watch a run: a shell on the host, without sudo and Python."""

from __future__ import annotations

import signal

from ansible.errors import AnsibleConnectionFailure

from .adapter import Adapter


def _give_up(*_: object) -> None:
    raise TimeoutError("the host does not answer")


class Watcher(Adapter):
    _requires_connection = True

    def shell(self, command: str) -> str:
        """SSH would wait for hours on a host that has lost its power."""
        signal.signal(signal.SIGALRM, _give_up)
        signal.alarm(6 * int(self._play_context.timeout) + 5)
        try:
            return str(self._low_level_execute_command(command, sudoable=False)["stdout"])
        except (AnsibleConnectionFailure, TimeoutError) as error:
            self._connection.reset()
            raise ConnectionError(str(error).strip()) from error
        finally:
            signal.alarm(0)
