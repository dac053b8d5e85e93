"""Send the runner and its plan to a host, and start it with the module `runner_start`."""

from __future__ import annotations

import base64
from pathlib import Path

from testbed.artifacts import runner_zip
from testbed.config import redact_urls, secret_values
from testbed.host.model import Plan, Unavailability
from testbed.store.folder import as_provisioned, make_latest

from ..plugin_utils.adapter import Adapter, TaskResult


class StartResult(TaskResult, total=False):
    """The result of this action."""

    # True only if it is certain that the runner did not start. Absent for an unreachable host.
    refused: bool


class ActionModule(Adapter):
    _requires_connection = True
    _supports_check_mode = False
    module = "testbed.runtimes.runner_start"

    def act(self, folder: str, plan: Plan, unavailable: Unavailability) -> StartResult:
        plan = as_provisioned(plan, unavailable)
        shipped = runner_zip.shipped_plan(Path(folder), plan, redact_urls.concealed(unavailable))
        runner = base64.b64encode(runner_zip.runner()).decode()
        cases = [*plan["cases"], *plan["lends"]]
        secrets = secret_values.needed(self.variable("testbed_secrets"), cases)
        refused = False
        try:
            result: TaskResult = self.run_module(plan=shipped, runner=runner, secrets=secrets)
            refused = bool(result.get("failed")) and "module_stderr" not in result
        finally:
            # Even if the host did not answer, the runner may have started. The next playbook
            # finds it through the link `latest`.
            if not refused:
                make_latest(Path(folder))
        if not result.get("failed"):
            self.display(
                "The run continues without this terminal; the same command picks it up again."
                if result["changed"]
                else "Nothing is missing here."
            )
        return {**result, "refused": refused}
