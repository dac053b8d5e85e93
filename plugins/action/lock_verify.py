"""Compare a host with its entry in the lock, and fail if it has drifted."""

from __future__ import annotations

from testbed.host.common.errors import Refusal
from testbed.host.model import DriftResult, Settings, Survey
from testbed.planning import host_requirements, locking

from ..plugin_utils.adapter import Adapter, TaskResult


class Compared(DriftResult, TaskResult):
    """The result of this action, and of the module `lock_drift`."""


class ActionModule(Adapter):
    _requires_connection = True
    module = "testbed.runtimes.lock_drift"

    def act(self, settings: Settings, survey: Survey) -> Compared:
        host_requirements.check(survey, "keep")
        lock = locking.resolve(settings, self.host, survey)
        if not lock:
            raise Refusal("there is no lock to compare with; add -e testbed_lock=FILE")
        with self.showing_progress():
            found: Compared = self.run_module(lock=lock)
        if found.get("failed"):
            return found
        kernel = survey["kernel"]["release"]
        if kernel != lock["kernel"]:
            self.display(f"note: the kernel is {kernel}, and the run's was {lock['kernel']}")
        if found["drift"]:
            lines = "".join(f"  - {line}\n" for line in found["drift"])
            message = (
                f"the host has drifted from {lock['entry']} in the lock:\n{lines}"
                "With this lock, playbooks/provision.yml restores it, or says why it cannot."
            )
            return {"failed": True, "msg": message, "drift": found["drift"]}
        stacks = ", ".join(stack["name"] for stack in lock["stacks"])
        self.display(f"no drift from {lock['entry']} in the lock: {stacks}")
        return {"drift": []}
