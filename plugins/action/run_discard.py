"""Remove the folder of a new run that every host has refused."""

from __future__ import annotations

from pathlib import Path

from testbed.store.folder import discard

from ..plugin_utils.adapter import Adapter, Values


class ActionModule(Adapter):
    def act(self, folder: str, started: list[Values]) -> Values:
        if not all(result.get("refused") for result in started):
            return {}
        discard(Path(folder))
        return {"changed": True}
