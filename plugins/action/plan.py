"""Make and show one host's plan."""

from __future__ import annotations

from testbed.planning import continuation, plan

from ..plugin_utils.adapter import Adapter, Values


class ActionModule(Adapter):
    def act(self, settings: Values, survey: Values, pin_sets: Values) -> Values:
        made = plan.make(self.host, settings, survey, pin_sets)
        if settings["resume"]:
            continuation.check_resumable(settings, made)
        self.say(f"suite {settings['suite']['name']}; {plan.describe(made)}")
        return {"plan": made}
