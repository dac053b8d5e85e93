"""Make one host's plan, and print it."""

from __future__ import annotations

from testbed.host.model import PinSet, Plan, Settings, Survey
from testbed.planning import continuation, host_requirements, plan

from ..plugin_utils.adapter import Adapter, TaskResult


class Planned(TaskResult):
    """The result of this action."""

    plan: Plan


class ActionModule(Adapter):
    def act(
        self,
        settings: Settings,
        survey: Survey,
        pin_sets: dict[str, PinSet],
        identities: dict[str, str],
        as_rebooted: bool,
    ) -> Planned:
        host_requirements.check_single_name(self.host, identities)
        made = plan.make(self.host, settings, survey, pin_sets, as_rebooted)
        if settings["resume"]:
            continuation.check_resumable(settings, made)
        self.display(f"suite {settings['suite']['name']}; {plan.describe(made)}")
        return {"plan": made}
