"""Create the run's folder on the control node, or open the folder of a run to resume."""

from __future__ import annotations

from testbed.host.model import Plan, Settings, Unavailability
from testbed.store import folder

from ..plugin_utils.adapter import Adapter, TaskResult


class Created(TaskResult):
    """The result of this action."""

    folder: str
    run: str
    # The hosts on which the runner is to start.
    hosts: list[str]


class ActionModule(Adapter):
    _supports_check_mode = False

    def act(
        self,
        settings: Settings,
        plans: list[Plan],
        hosts: list[str],
        unavailable: list[Unavailability],
    ) -> Created:
        plans = [folder.as_provisioned(*each) for each in zip(plans, unavailable, strict=True)]
        # `run_start` makes it the latest run, once a host has accepted it.
        if settings["resume"]:
            made = folder.reopen(settings, plans, as_latest=False)
        else:
            made = folder.create(settings, plans, hosts, as_latest=False)
        starting = [plan["host"] for plan in plans]
        return {"changed": True, "folder": str(made), "run": made.name, "hosts": starting}
