"""Look up a workload image in the control node's cache, or admit a fetched one."""

from __future__ import annotations

from ansible.utils.display import Display

from testbed.image_cache import ImageCache

from ..plugin_utils.adapter import Adapter, Values


class ActionModule(Adapter):
    def act(
        self, settings: Values, arch: str, admit: Values | None = None, required: bool = False
    ) -> Values:
        cache = ImageCache(settings, arch)
        for difference in cache.admit(admit) if admit else []:
            Display().warning(f"in the new workload image, {difference}")
        manifest = cache.require() if required else cache.lookup()
        return {
            "changed": bool(admit),
            "host": self.host,
            "arch": arch,
            "folder": str(cache.folder),
            "manifest": manifest,
            "archive": manifest and str(cache.archive(manifest)),
        }
