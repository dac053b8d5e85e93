"""Write the bundle, from the cache and the hosts' packages."""

from __future__ import annotations

from pathlib import Path

from testbed.artifacts import bundle
from testbed.host.common import files
from testbed.host.common.errors import Refusal

from ..plugin_utils.adapter import Adapter, Values


class ActionModule(Adapter):
    def act(
        self, settings: Values, plans: list[Values], archives: list[str], hosts: list[str]
    ) -> Values:
        lost = set(hosts) - {plan["host"] for plan in plans}
        if lost:
            raise Refusal(
                f"a bundle would lack what {', '.join(sorted(lost))} need; mend that first"
            )
        target = Path(settings["new_bundle"])
        with self.ticking():
            bundle.write(target, settings, list(zip(plans, archives, strict=True)))
        self.say(f"wrote {target} ({files.file_digest(target)}); use it with -e testbed_bundle=")
        return {"changed": True}
