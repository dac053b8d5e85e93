"""Print the failed downloads of all hosts in one list, with the possible fixes."""

from __future__ import annotations

from ansible.utils.display import Display

from testbed.artifacts import host_downloads

from ..plugin_utils.adapter import Adapter, TaskResult


class ActionModule(Adapter):
    def act(self, missing: list[host_downloads.Missing]) -> TaskResult:
        Display().display(host_downloads.advice(missing))
        return {}
