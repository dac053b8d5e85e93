"""Look up a workload image in the control node's cache, or admit a fetched one."""

from __future__ import annotations

from testbed.image_cache import ImageCache

from ..plugin_utils.adapter import Adapter, Values


class ActionModule(Adapter):
    def act(
        self, cache_dir: str, arch: str, admit: Values | None = None, required: bool = False
    ) -> Values:
        cache = ImageCache(cache_dir, arch)
        if admit:
            cache.admit(admit)
        manifest = cache.require() if required else cache.lookup()
        return {
            "changed": bool(admit),
            "host": self.host,
            "arch": arch,
            "folder": str(cache.folder),
            "manifest": manifest,
            "archive": manifest and str(cache.archive(manifest)),
        }
