"""Print what the engines report about themselves, and how to use a host's stacks."""

from __future__ import annotations

from collections.abc import Mapping

from ..plugin_utils.adapter import Adapter, TaskResult

_ENGINE = "{} {} stores images with {}, and keeps its default runtime {}."


def _fact(facts: object, *keys: str) -> object:
    """A value in nested facts, which differ between an engine's releases."""
    for key in keys:
        facts = facts.get(key) if isinstance(facts, dict) else None
    return facts or "(unknown)"


class ActionModule(Adapter):
    def act(
        self,
        listing: str,
        podman: Mapping[str, object] | None,
        docker: Mapping[str, object] | None,
    ) -> TaskResult:
        lines = []
        if podman:
            version = _fact(podman, "version", "Version")
            driver = _fact(podman, "store", "graphDriverName")
            default = _fact(podman, "host", "ociRuntime", "name")
            lines.append(_ENGINE.format("Podman", version, driver, default))
        if docker:
            facts = [_fact(docker, key) for key in ("ServerVersion", "Driver", "DefaultRuntime")]
            lines.append(_ENGINE.format("Docker", *facts))
        self.display(
            "\n".join(
                [
                    *lines,
                    "These stacks are ready; `testbed-run --list` on the host shows them again.",
                    listing,
                ]
            )
        )
        return {}
