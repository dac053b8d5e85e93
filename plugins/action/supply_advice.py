"""List the failed downloads of all hosts once, with the remedies."""

from __future__ import annotations

from ansible.utils.display import Display

from testbed.artifacts import host_downloads

from ..plugin_utils.adapter import Adapter, Values


class ActionModule(Adapter):
    def act(self, missing: list[host_downloads.Missing]) -> Values:
        Display().display(host_downloads.advice(missing))
        return {}
