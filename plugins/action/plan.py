"""Make and show one host's plan."""

from __future__ import annotations

from testbed.planning import continuation, host_requirements, plan

from ..plugin_utils.adapter import Adapter, Values


class ActionModule(Adapter):
    def act(
        self,
        settings: Values,
        survey: Values,
        pin_sets: Values,
        identities: Values | None = None,
        as_rebooted: bool = False,
    ) -> Values:
        host_requirements.check_single_name(self.host, identities or {})
        made = plan.make(self.host, settings, survey, pin_sets, as_rebooted)
        if settings["resume"]:
            continuation.check_resumable(settings, made)
        self.say(f"suite {settings['suite']['name']}; {plan.describe(made)}")
        return {"plan": made}
