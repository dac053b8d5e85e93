"""Name the run for the module of the same name: the given one, or our latest."""

from __future__ import annotations

from pathlib import Path

from testbed.store import folder

from ..plugin_utils.adapter import Adapter, Values


class ActionModule(Adapter):
    _requires_connection = True

    def act(self, results_dir: str, run: str | None) -> Values:
        name = run or folder.find(results_dir, None).name
        with self.ticking():
            result: Values = self._execute_module(
                module_args={"run": name}, task_vars=self.variables
            )
        if not result.get("failed"):
            self.say(f"run {name} {'is stopped' if result['changed'] else 'is not under way'}")
        return {**result, "ours": Path(results_dir, name, "run.json").exists()}
