"""Ship the runner and its plan to the module of the same name."""

from __future__ import annotations

import base64
from pathlib import Path

from testbed.artifacts import runner_zip
from testbed.config import redact_urls
from testbed.store.folder import as_provisioned, make_latest

from ..plugin_utils.adapter import Adapter, Values


class ActionModule(Adapter):
    _requires_connection = True

    def act(self, folder: str, plan: Values, unavailable: Values) -> Values:
        plan = as_provisioned(plan, unavailable)
        arguments = {
            "plan": runner_zip.shipped_plan(Path(folder), plan, redact_urls.concealed(unavailable)),
            "runner": base64.b64encode(runner_zip.runner()).decode(),
        }
        refused = False
        try:
            result: Values = self._execute_module(module_args=arguments, task_vars=self.variables)
            refused = bool(result.get("failed")) and "module_stderr" not in result
        finally:
            # Also without an answer: the runner may have started, and is picked up by this link.
            if not refused:
                make_latest(Path(folder))
        if not result.get("failed"):
            self.say(
                "It goes on without this terminal; the same command picks it up again."
                if result["changed"]
                else "Nothing is missing here."
            )
        return {**result, "refused": refused}
