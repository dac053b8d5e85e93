"""Stop the given run, or else the latest one, with the module `runner_stop`."""

from __future__ import annotations

from pathlib import Path

from testbed.store import folder

from ..plugin_utils.adapter import Adapter, TaskResult


class Stopped(TaskResult):
    """The result of this action."""

    # Whether this control node has the run's folder, and so can fetch its results.
    ours: bool


class ActionModule(Adapter):
    _requires_connection = True
    module = "testbed.runtimes.runner_stop"

    def act(self, results_dir: str, run: str | None) -> Stopped:
        name = run or folder.find(results_dir, None).name
        with self.showing_progress():
            result: TaskResult = self.run_module(run=name)
        if not result.get("failed"):
            self.display(f"run {name} {'is stopped' if result['changed'] else 'is not running'}")
        return {**result, "ours": Path(results_dir, name, "run.json").exists()}
