"""State the size of the downloads that the cache lacks, and check that it has room for them."""

from __future__ import annotations

from ansible.utils.display import Display

from testbed.artifacts import disk_space

from ..plugin_utils.adapter import Adapter, Values


class ActionModule(Adapter):
    def act(self, cache_dir: str, missing: list[Values]) -> Values:
        line = disk_space.check_cache([disk_space.Item(**item) for item in missing], cache_dir)
        if line:
            Display().display(line)
        return {}
