"""List the failed downloads of all hosts once, with the remedies."""

from __future__ import annotations

from ansible.utils.display import Display

from testbed import supply

from ..plugin_utils.adapter import Adapter, Values


class ActionModule(Adapter):
    def act(self, missing: list[supply.Missing]) -> Values:
        Display().display(supply.advice(missing))
        return {}
