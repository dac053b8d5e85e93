"""Make the run's folder on the control node, or open that of a run to resume."""

from __future__ import annotations

from testbed.results import folder

from ..plugin_utils.adapter import Adapter, Values


class ActionModule(Adapter):
    def act(self, settings: Values, plans: list[Values], hosts: list[str]) -> Values:
        made = (
            folder.reopen(settings, plans)
            if settings["resume"]
            else folder.create(settings, plans, hosts)
        )
        return {"changed": True, "folder": str(made), "run": made.name}
