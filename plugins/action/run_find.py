"""Find the run that this command started before, and has not seen to its end."""

from __future__ import annotations

from ansible.utils.display import Display

from testbed.planning import continuation

from ..plugin_utils.adapter import Adapter, Values


class ActionModule(Adapter):
    def act(
        self, settings: Values, hosts: list[str], runs: list[Values], inputs: list[Values]
    ) -> Values:
        by_host = (dict(zip(hosts, each, strict=True)) for each in (runs, inputs))
        run = continuation.to_pick_up(settings, *by_host)
        if run:
            Display().display(f"Picking up run {run}, which is under way or was not fetched.")
        return {"run": run}
