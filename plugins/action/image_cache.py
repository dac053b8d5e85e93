"""Look up workload images in the control node's cache, or admit a fetched one."""

from __future__ import annotations

from ansible.utils.display import Display

from testbed.images.cache import ImageCache

from ..plugin_utils.adapter import Adapter, Values


class ActionModule(Adapter):
    def act(
        self,
        settings: Values,
        arch: str,
        names: list[str],
        admit: Values | None = None,
        required: bool = False,
    ) -> Values:
        archives, to_build = {}, {}
        for name in names:
            cache = ImageCache(settings, arch, name)
            for difference in cache.admit(admit) if admit else []:
                Display().warning(f"in the new workload image, {difference}")
            with self.ticking():
                manifest = cache.require() if required else cache.lookup()
            if manifest:
                archives[manifest["digest"]] = str(cache.archive(manifest))
            elif cache.recipe:
                to_build[name] = {"folder": str(cache.folder), "recipe": cache.recipe}
        found = {"archives": archives, "to_build": to_build}
        return {"changed": bool(admit), "host": self.host, "arch": arch, **found}
