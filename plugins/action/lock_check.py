"""Find what a host can no longer get of a lock, on the control node and on the host."""

from __future__ import annotations

from testbed.artifacts import progress
from testbed.host.model import HostObstacles, Plan, Settings
from testbed.planning import lock_obstacles

from ..plugin_utils.adapter import Adapter, TaskResult


class _ModuleResult(HostObstacles, TaskResult):
    """What the module `locked_packages` returns."""


class ActionModule(Adapter):
    _requires_connection = True
    module = "testbed.runtimes.locked_packages"

    def act(self, settings: Settings, plan: Plan) -> HostObstacles:
        if "lock" in plan:
            stacks = ", ".join(stack["name"] for stack in plan["lock"]["stacks"])
            self.display(f"to set up as {plan['lock']['entry']} in the lock: {stacks}")
        with self.showing_progress():
            bundled = lock_obstacles.bundled_packages(settings, plan)
            components = plan["setup"]["components"]
            on_host: _ModuleResult = self.run_module(components=components, bundled=bundled)
        if on_host.get("failed"):
            return on_host
        with progress.reporting(self.display) as report:
            here = lock_obstacles.on_control_node(settings, plan, report)
        return {"obstacles": [*on_host["obstacles"], *here]}
