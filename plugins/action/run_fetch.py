"""Unpack into the run's folder what the module of the same name returns."""

from __future__ import annotations

import base64
from pathlib import Path

from testbed.host.state import runs
from testbed.store import folder

from ..plugin_utils.adapter import Adapter, Values


class ActionModule(Adapter):
    _requires_connection = True

    def act(self, run: str, dest: str) -> Values:
        result: Values = self._execute_module(module_args={"run": run}, task_vars=self.variables)
        if result.get("failed"):
            # It may hold half of the archive.
            result["module_stdout"] = result.get("module_stdout", "")[-500:]
            return {**result, "msg": f"{result['msg']}; {folder.STILL_THERE}"}
        self.say("\n".join(result["said"]))
        folder.receive(base64.b64decode(result["archive"]), Path(dest))
        return {"changed": True, "receipt": str(runs.receipt(run))}
