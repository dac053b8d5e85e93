"""Print the size of the downloads that a host still needs, and check its disk space for them."""

from __future__ import annotations

from testbed.artifacts import disk_space
from testbed.host.model import HostRoomResult, Plan, Settings, SurveyedFolder

from ..plugin_utils.adapter import Adapter, TaskResult


class _ModuleResult(HostRoomResult, TaskResult):
    """What the module `existing_paths` returns."""


class Checked(TaskResult):
    """The result of this action."""

    # The input of `cache_room`.
    missing: list[disk_space.Item]


class ActionModule(Adapter):
    _requires_connection = True
    module = "testbed.runtimes.existing_paths"

    def act(
        self, settings: Settings, plan: Plan, folders: dict[str, SurveyedFolder]
    ) -> Checked | _ModuleResult:
        paths = [part[key] for part in plan["setup"]["downloads"] for key in ("download", "binary")]
        found: _ModuleResult = self.run_module(paths=paths)
        if found.get("failed"):
            return found
        items = disk_space.missing(plan, settings, found["existing"])
        # No folders are given for a bundle, which installs nothing.
        if folders:
            self.display("\n".join(disk_space.check_host(items, folders)))
        return {"missing": items}
