"""See that the host has a Python that Ansible can use."""

from __future__ import annotations

from testbed import interpreter

from ..plugin_utils.adapter import Adapter, Values


class ActionModule(Adapter):
    _requires_connection = True

    def act(self, provisioning: bool) -> Values:
        may_install = provisioning and not self._task.check_mode
        return {"changed": interpreter.ensure(self._shell, may_install)}

    def _shell(self, command: str, as_root: bool) -> tuple[int, str]:
        result = self._low_level_execute_command(command, sudoable=as_root)
        return result["rc"], result["stdout"] + result["stderr"]
