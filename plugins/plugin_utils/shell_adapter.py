"""The base class of the actions that follow a run without disturbing its measurements."""

from __future__ import annotations

import signal

from ansible.errors import AnsibleConnectionFailure

from .adapter import Adapter


def _raise_timeout(*_: object) -> None:
    raise TimeoutError("the host does not answer")


class ShellAdapter(Adapter):
    """An action that runs shell commands on the host, without sudo and without Python."""

    _requires_connection = True

    def shell(self, command: str) -> str:
        """Run a command and return its output. Raises ConnectionError if the host is unreachable.

        It has its own timeout, because SSH would wait for hours on a host that has lost power.
        """
        signal.signal(signal.SIGALRM, _raise_timeout)
        signal.alarm(6 * int(self._play_context.timeout) + 5)
        try:
            return str(self._low_level_execute_command(command, sudoable=False)["stdout"])
        except (AnsibleConnectionFailure, TimeoutError) as error:
            self._connection.reset()
            raise ConnectionError(str(error).strip()) from error
        finally:
            signal.alarm(0)
