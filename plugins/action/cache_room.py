"""Print the size of the files to download, and check that the cache has enough disk space."""

from __future__ import annotations

from ansible.utils.display import Display

from testbed.artifacts import disk_space

from ..plugin_utils.adapter import Adapter, TaskResult


class ActionModule(Adapter):
    def act(self, cache_dir: str, missing: list[disk_space.Item]) -> TaskResult:
        line = disk_space.check_cache(missing, cache_dir)
        if line:
            Display().display(line)
        return {}
