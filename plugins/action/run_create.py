"""Make the run's folder on the control node, or open that of a run to resume."""

from __future__ import annotations

from testbed.store import folder

from ..plugin_utils.adapter import Adapter, Values


class ActionModule(Adapter):
    def act(
        self, settings: Values, plans: list[Values], hosts: list[str], unavailable: list[Values]
    ) -> Values:
        plans = [folder.as_provisioned(*each) for each in zip(plans, unavailable, strict=True)]
        # It becomes the latest when a host takes it.
        if settings["resume"]:
            made = folder.reopen(settings, plans, as_latest=False)
        else:
            made = folder.create(settings, plans, hosts, as_latest=False)
        starting = [plan["host"] for plan in plans]
        return {"changed": True, "folder": str(made), "run": made.name, "hosts": starting}
