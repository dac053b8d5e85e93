"""Print the stacks that provisioning has left broken on a host, and fail if a step failed."""

from __future__ import annotations

from testbed.config import redact_urls
from testbed.host.model import Plan, Unavailability
from testbed.planning import outcome

from ..plugin_utils.adapter import Adapter, TaskResult


class ActionModule(Adapter):
    def act(
        self, plan: Plan, unavailable: Unavailability, failed_steps: list[str], strict: bool
    ) -> TaskResult:
        self.display(
            redact_urls.concealed("\n".join(outcome.broken(plan, unavailable, failed_steps)))
        )
        listed = not (plan["cases"] or plan["lends"])
        failure = outcome.failure(outcome.needed(plan, unavailable), failed_steps, strict, listed)
        return {"failed": True, "msg": failure} if failure else {}
