"""Look up workload images in the control node's cache, or add one that a host has built."""

from __future__ import annotations

from typing import TypedDict

from ansible.utils.display import Display

from testbed.artifacts.images.cache import ImageCache
from testbed.config.redact_urls import concealed
from testbed.host.common.errors import Refusal
from testbed.host.model import ImageManifest, ImageRecipe, Settings, Unavailability

from ..plugin_utils.adapter import Adapter, TaskResult


class Build(TypedDict):
    """An image that a host has to build."""

    # Where in the cache the finished image is fetched to.
    folder: str
    recipe: ImageRecipe


class CachedImages(TaskResult):
    """The result of this action."""

    host: str
    arch: str
    # The path of each cached image, by its digest.
    archives: dict[str, str]
    # These two are by image name.
    digests: dict[str, str]
    to_build: dict[str, Build]
    unavailable: Unavailability
    # The errors that make the playbook fail at its end.
    failed_steps: list[str]


class ActionModule(Adapter):
    def act(
        self,
        settings: Settings,
        arch: str,
        names: list[str],
        admit: ImageManifest | None,
        required: bool,
        build_errors: dict[str, str],
    ) -> CachedImages:
        failures = {
            name: f"the {name} image could not be built: {concealed(error)}"
            for name, error in build_errors.items()
        }
        archives, digests, unavailable = {}, {}, {}
        to_build: dict[str, Build] = {}
        for name in names:
            cache = ImageCache(settings, arch, name)
            if admit:
                for difference in cache.admit(admit):
                    Display().warning(f"in the new workload image, {difference}")
            try:
                with self.showing_progress():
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
