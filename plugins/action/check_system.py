"""Check that the host's system is supported, through a shell: its Python may be too old."""

from __future__ import annotations

from testbed.remote import bootstrap_python

from ..plugin_utils.adapter import Adapter, TaskResult


class ActionModule(Adapter):
    _requires_connection = True

    def act(self, provisioning: bool) -> TaskResult:
        bootstrap_python.ensure(self._shell, provisioning)
        return {}

    def _shell(self, command: str, as_root: bool) -> tuple[int, str]:
        result = self._low_level_execute_command(command, sudoable=as_root)
        return result["rc"], result["stdout"] + result["stderr"]
