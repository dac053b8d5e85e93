"""Narrows a host's settings to what a playbook or a public role acts on."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from testbed.config import stack_names
from testbed.config.source import Node
from testbed.host.model import Purpose, Settings, Suite, Variant


def stacks(setting: Node | None, known: Mapping[str, Variant], purpose: Purpose) -> list[str]:
    """Check `testbed_stacks`, which is a list of names, or one string with commas between them."""
    if setting is None or setting.value == []:
        if purpose == "runtimes":
            raise Node(None, "", key="testbed_stacks").error(
                "the role runtimes has nothing to install; list the stacks, such as [podman/crun]"
            )
        return []
    if isinstance(setting.value, str):
        setting = replace(setting, value=setting.value.split(","))
    return setting.axis(lambda item: item.name("stack", stack_names.names(known)))


def needs_suite(purpose: Purpose, listed: list[str]) -> bool:
    """Whether the suite decides what to provision. `listed` is `testbed_stacks`."""
    if purpose == "provision":
        return not listed
    return purpose in ("measure", "site")


def empty_suite() -> Suite:
    """The suite in settings that measure nothing."""
    return {
        "name": "none",
        "stacks": [],
        "baseline": stack_names.NATIVE,
        "cases": [],
        "control": False,
        "images": {},
        "peers": [],
    }


def has_suite(settings: Settings) -> bool:
    """Whether the settings have something to measure."""
    return bool(settings["suite"]["cases"])


def narrowed(settings: Settings, purpose: Purpose) -> Settings:
    """The settings without those that belong to other roles."""
    found: Settings = {**settings, "purpose": purpose}
    if not has_suite(settings):
        found["resume"] = None
    if purpose not in ("site", "provision", "runtimes"):
        found["stacks"] = []
    if purpose in ("measure", "site", "provision"):
        return found
    if purpose != "runtimes":
        found.pop("lock", None)
    found["kvm"] = purpose == "kvm"
    if purpose != "storage":
        found["storage"] = {}
    if purpose != "raspberry_pi":
        found["cgroups"] = "keep"
    return found
