"""Return a host's SSH options with keepalives added, unless it has some. Does not connect."""

from __future__ import annotations

import shlex
import subprocess

from ..plugin_utils.adapter import Adapter, TaskResult


class SshOptions(TaskResult, total=False):
    """The result of this action."""

    # The extra arguments for ssh, sftp and scp. Absent if they need no change.
    extra_args: dict[str, str]


class ActionModule(Adapter):
    def act(self) -> SshOptions:
        if self._connection.transport != "ssh" or self._has_keepalive():
            return {}
        # SSH disconnects after four intervals without an answer. If an option is given twice, it
        # uses the first.
        option = f"-o ServerAliveInterval={2 * int(self._option('timeout'))}"
        return {
            "extra_args": {
                tool: f"{self._option(f'{tool}_extra_args')} {option}".strip()
                for tool in ("ssh", "sftp", "scp")
            }
        }

    def _option(self, name: str) -> str:
        return str(self._connection.get_option(name) or "")

    def _has_keepalive(self) -> bool:
        """Whether Ansible's settings or an ssh_config set an interval, according to `ssh -G`."""
        # In batch mode, Debian's SSH has a default of its own, which waits for 20 minutes.
        argv = [self._option("ssh_executable"), "-G", "-o", "BatchMode=no"]
        for name in ("ssh_args", "ssh_common_args", "ssh_extra_args"):
            argv += shlex.split(self._option(name))
        argv.append(self._option("host"))
        # Options that SSH rejects are reported for their host alone, by the first connection.
        settings = subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        ).stdout.splitlines()
        return any(
            line.startswith("serveraliveinterval ") and line.split()[1] != "0" for line in settings
        )
