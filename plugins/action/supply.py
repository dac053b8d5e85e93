"""Have a host's downloads in the control node's cache, verified, and list what to copy on."""

from __future__ import annotations

from pathlib import Path

from testbed import bundle, downloads

from ..plugin_utils.adapter import Adapter, Values


class ActionModule(Adapter):
    def act(self, settings: Values, plan: Values) -> Values:
        copies, packages = {}, None
        wanted = plan["setup"]["downloads"]
        with self.ticking():
            if settings["bundle"]:
                archive, cache = Path(settings["bundle"]), Path(settings["cache_dir"])
                bundle.unpack(archive, cache)
                member = cache / bundle.packages(archive, plan)
                packages = f"{plan['setup']['download_dir']}/{member.name}"
                copies[packages] = str(member)
            # Also under --check, which is about the hosts: a wrong digest should show then.
            for part in wanted:
                if downloads.fetch(part, plan["arch"], settings):
                    self.say(f"fetched {part['name']} {part['version']}")
                downloads.add_companions(part, plan["arch"], settings)
                copies[part["download"]] = str(downloads.cached(part, settings["cache_dir"]))
        return {"copies": copies, "packages": packages}
