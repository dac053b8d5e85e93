"""Unpack a host's results into the run's folder."""

from __future__ import annotations

from pathlib import Path

from testbed.results import folder

from ..plugin_utils.adapter import Adapter, Values


class ActionModule(Adapter):
    def act(self, archive: str, dest: str) -> Values:
        folder.unpack(Path(archive), Path(dest))
        return {"changed": True}
