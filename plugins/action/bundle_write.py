"""Write a bundle from the cached downloads and images, and the hosts' packages."""

from __future__ import annotations

from pathlib import Path

from testbed.artifacts import bundle
from testbed.host.common import files
from testbed.host.common.errors import Refusal
from testbed.host.model import Plan, Settings

from ..plugin_utils.adapter import Adapter, TaskResult


class ActionModule(Adapter):
    _supports_check_mode = False

    def act(
        self, settings: Settings, plans: list[Plan], archives: list[str], hosts: list[str]
    ) -> TaskResult:
        failed = set(hosts) - {plan["host"] for plan in plans}
        if failed:
            raise Refusal(
                f"the bundle would be incomplete for {', '.join(sorted(failed))}; "
                "fix the errors above first"
            )
        target = Path(settings["new_bundle"])
        with self.showing_progress():
            bundle.write(target, settings, list(zip(plans, archives, strict=True)))
        self.display(
            f"wrote {target} ({files.file_digest(target)}); use it with -e testbed_bundle="
        )
        return {"changed": True}
