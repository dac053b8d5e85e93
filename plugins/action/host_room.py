"""State the size of the downloads that a host lacks, and check that it has room for them."""

from __future__ import annotations

from dataclasses import asdict

from testbed.artifacts import disk_space

from ..plugin_utils.adapter import Adapter, Values


class ActionModule(Adapter):
    _requires_connection = True

    def act(self, settings: Values, plan: Values, folders: Values) -> Values:
        paths = [part[key] for part in plan["setup"]["downloads"] for key in ("download", "binary")]
        found: Values = self._execute_module(module_args={"paths": paths}, task_vars=self.variables)
        if found.get("failed"):
            return found
        items = disk_space.missing(plan, settings, found["existing"])
        # No folders are given for a bundle, which installs nothing.
        if folders:
            self.say("\n".join(disk_space.check_host(items, folders)))
        return {"missing": [asdict(item) for item in items]}
