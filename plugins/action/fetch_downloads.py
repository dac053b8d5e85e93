"""Fetch a host's downloads into the control node's cache, and list the files to copy to it."""

from __future__ import annotations

from pathlib import Path

from testbed.artifacts import bundle, host_downloads, progress
from testbed.host.model import Plan, Settings, Unavailability

from ..plugin_utils.adapter import Adapter, TaskResult


class Downloaded(TaskResult):
    """The result of this action: `host_downloads.Fetched`, plus a bundle's packages."""

    copies: dict[str, str]
    unavailable: Unavailability
    missing: list[host_downloads.Missing]
    # The path on the host for the bundle's archive of distribution packages.
    packages: str | None


class ActionModule(Adapter):
    def act(self, settings: Settings, plan: Plan) -> Downloaded:
        copies, packages = {}, None
        with progress.reporting(self.display) as report:
            if settings["bundle"]:
                archive, cache = Path(settings["bundle"]), Path(settings["cache_dir"])
                report(f"unpacking and verifying {archive}")
                bundle.unpack(archive, cache)
                member = cache / bundle.packages(archive, plan)
                packages = f"{plan['setup']['download_dir']}/{member.name}"
                copies[packages] = str(member)
            # This also runs under --check: it changes no host, and it reveals a wrong digest.
            fetched = host_downloads.fetch_all(plan, settings, self.display, report)
        return {
            "copies": {**copies, **fetched.copies},
            "unavailable": fetched.unavailable,
            "missing": fetched.missing,
            "packages": packages,
        }
