"""Fetch a host's results with the module `runner_fetch`, and unpack them into the run's folder."""

from __future__ import annotations

import base64
from pathlib import Path

from testbed.host.model import RunFetchResult
from testbed.host.state import runs
from testbed.store import folder

from ..plugin_utils.adapter import Adapter, TaskResult


class _ModuleResult(RunFetchResult):
    """What the module `runner_fetch` returns, including a failure."""

    failed: bool
    msg: str
    module_stdout: str


class Fetched(TaskResult):
    """The result of this action."""

    # The file to create on the host, to mark the results as fetched.
    receipt: str


class ActionModule(Adapter):
    _requires_connection = True
    _supports_check_mode = False
    module = "testbed.runtimes.runner_fetch"

    def act(self, run: str, dest: str) -> Fetched | _ModuleResult:
        result: _ModuleResult = self.run_module(run=run)
        if result.get("failed"):
            # Truncated, because it may contain half of the archive.
            result["module_stdout"] = result.get("module_stdout", "")[-500:]
            result["msg"] = f"{result['msg']}; {folder.STILL_THERE}"
            return result
        self.display("\n".join(result["log_lines"]))
        folder.receive(base64.b64decode(result["archive"]), Path(dest))
        return {"changed": True, "receipt": str(runs.receipt(run))}
