"""Have a host's downloads in the control node's cache, verified, and list what to copy on."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

from testbed.artifacts import bundle, host_downloads, progress

from ..plugin_utils.adapter import Adapter, Values


class ActionModule(Adapter):
    def act(self, settings: Values, plan: Values) -> Values:
        copies, packages = {}, None
        with progress.reporting(self.say) as report:
            if settings["bundle"]:
                archive, cache = Path(settings["bundle"]), Path(settings["cache_dir"])
                report(f"unpacking and verifying {archive}")
                bundle.unpack(archive, cache)
                member = cache / bundle.packages(archive, plan)
                packages = f"{plan['setup']['download_dir']}/{member.name}"
                copies[packages] = str(member)
            # Also under --check, which is about the hosts: a wrong digest should show then.
            supplied = host_downloads.supply(plan, settings, self.say, report)
        return {**asdict(supplied), "copies": {**copies, **supplied.copies}, "packages": packages}
