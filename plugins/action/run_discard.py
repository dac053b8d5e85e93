"""Remove the folder of a new run if every host has refused to start it."""

from __future__ import annotations

from pathlib import Path

from testbed.store.folder import discard

from ..plugin_utils.adapter import Adapter, TaskResult
from .run_start import StartResult


class ActionModule(Adapter):
    _supports_check_mode = False

    def act(self, folder: str, started: list[StartResult]) -> TaskResult:
        if not all(result.get("refused") for result in started):
            return {}
        discard(Path(folder))
        return {"changed": True}
