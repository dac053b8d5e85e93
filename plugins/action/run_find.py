"""Find a run that the same command started earlier, and that is running or not yet fetched."""

from __future__ import annotations

from ansible.utils.display import Display

from testbed.host.model import HostRuns, Settings
from testbed.planning import continuation

from ..plugin_utils.adapter import Adapter, TaskResult


class Found(TaskResult):
    """The result of this action."""

    run: str | None


class ActionModule(Adapter):
    def act(
        self,
        settings: Settings,
        hosts: list[str],
        runs: list[HostRuns],
        inputs: list[dict[str, str]],
    ) -> Found:
        runs_by_host = dict(zip(hosts, runs, strict=True))
        inputs_by_host = dict(zip(hosts, inputs, strict=True))
        run = continuation.to_pick_up(settings, runs_by_host, inputs_by_host)
        if run:
            Display().display(f"Picking up run {run}, which is still running or was not fetched.")
        return {"run": run}
