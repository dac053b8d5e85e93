"""The result of a provisioning step: what it changed, and what it could not provide."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..model import Unavailability


@dataclass
class Outcome:
    """What one provisioning step changed, and why anything is unavailable."""

    changes: list[str] = field(default_factory=list)
    unavailable: Unavailability = field(default_factory=dict)
    # The reasons in `unavailable` that are failures. They end the playbook with an error.
    failed_steps: list[str] = field(default_factory=list)
