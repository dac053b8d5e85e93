"""Say what provisioning has left broken on a host, and fail where that has to."""

from __future__ import annotations

from testbed.config import redact_urls
from testbed.planning import outcome

from ..plugin_utils.adapter import Adapter, Values


class ActionModule(Adapter):
    def act(
        self, plan: Values, unavailable: Values, failed_steps: list[str], strict: bool
    ) -> Values:
        self.say(redact_urls.concealed("\n".join(outcome.broken(plan, unavailable, failed_steps))))
        failure = outcome.failure(outcome.needed(plan, unavailable), failed_steps, strict)
        return {"failed": True, "msg": failure} if failure else {}
