"""Make one host's plan, and print it."""

from __future__ import annotations

from testbed import project
from testbed.host.common.errors import Refusal
from testbed.host.model import Packages, PinSet, Plan, Settings, Survey
from testbed.planning import (
    continuation,
    description,
    host_requirements,
    plan,
    provisioning,
    purposes,
)

from ..plugin_utils.adapter import Adapter, TaskResult


class Planned(TaskResult):
    """The result of this action."""

    plan: Plan
    # By role.
    packages: dict[str, Packages]


class ActionModule(Adapter):
    def act(
        self,
        settings: Settings,
        survey: Survey,
        pin_sets: dict[str, PinSet] | None,
        identities: dict[str, str],
        as_rebooted: bool,
    ) -> Planned:
        host_requirements.check_single_name(self.host, identities)
        sets = pin_sets or project.constant("pins.yml", "pin_sets")
        made = plan.make(self.host, settings, survey, sets, as_rebooted)
        if settings["resume"]:
            continuation.check_resumable(settings, made)
        if settings["strict"] and not purposes.has_suite(settings):
            unmet = description.unmet(made, settings, survey)
            if unmet:
                raise Refusal(f"testbed_strict is set, and {'; '.join(unmet)}")
        self.display(description.for_operator(made, settings, survey))
        packages = provisioning.packages_by_role(made["setup"], settings, survey)
        return {"plan": made, "packages": packages}
