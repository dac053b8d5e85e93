"""Look up workload images in the control node's cache, or admit a fetched one."""

from __future__ import annotations

from ansible.utils.display import Display

from testbed.artifacts.images.cache import ImageCache
from testbed.config.redact_urls import concealed
from testbed.host.common.errors import Refusal

from ..plugin_utils.adapter import Adapter, Values


class ActionModule(Adapter):
    def act(
        self,
        settings: Values,
        arch: str,
        names: list[str],
        admit: Values | None = None,
        required: bool = False,
        build_errors: dict[str, str] | None = None,
    ) -> Values:
        failures = {
            name: f"the {name} image could not be built: {concealed(error)}"
            for name, error in (build_errors or {}).items()
        }
        archives, digests, to_build, unavailable = {}, {}, {}, {}
        for name in names:
            cache = ImageCache(settings, arch, name)
            for difference in cache.admit(admit) if admit else []:
                Display().warning(f"in the new workload image, {difference}")
            try:
                with self.ticking():
                    manifest = cache.require() if required else cache.lookup()
            except (Refusal, OSError) as error:
                unavailable[f"image:{name}"] = failures.setdefault(name, concealed(str(error)))
                continue
            if manifest:
                digests[name] = manifest["digest"]
                archives[manifest["digest"]] = str(cache.archive(manifest))
            elif cache.recipe:
                to_build[name] = {"folder": str(cache.folder), "recipe": cache.recipe}
        return {
            "changed": bool(admit),
            "host": self.host,
            "arch": arch,
            "archives": archives,
            "digests": digests,
            "to_build": to_build,
            "unavailable": unavailable,
            "failed_steps": list(failures.values()),
        }
