"""Save the images that a suite names by reference in the control node's cache."""

from __future__ import annotations

from collections.abc import Mapping

from testbed.artifacts.images.pulling import ModuleResult, Pull
from testbed.config import image_references, secret_values
from testbed.host.model.images import ImageReference

from ..plugin_utils.adapter import Adapter, TaskResult


class ActionModule(Adapter):
    _requires_connection = True
    _supports_check_mode = False

    def act(
        self, references: list[ImageReference], cache_dir: str, engine: str, refresh: bool
    ) -> TaskResult:
        registries = secret_values.registries(self.variable("testbed_registries"))
        changed = False
        for reference in references:
            if refresh or not image_references.recorded(cache_dir, reference):
                with self.showing_progress():
                    changed |= Pull(reference, engine, registries, self._run).into(cache_dir)
        return {"changed": changed}

    def _run(
        self, module: str, arguments: Mapping[str, object], env: Mapping[str, str]
    ) -> ModuleResult:
        own = self._task.environment
        self._task.environment = [*(own or []), dict(env)]
        try:
            result: ModuleResult = self._execute_module(
                module, module_args=dict(arguments), task_vars=self.variables
            )
        finally:
            self._task.environment = own
        return result
