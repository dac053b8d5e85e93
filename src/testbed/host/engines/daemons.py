"""Provisioning the daemons in `Setup.daemons`, each through its engine."""

from __future__ import annotations

from typing import Collection, Sequence

from ..common.outcome import Outcome
from ..model import Stack
from . import ENGINES


def ensure(
    daemons: Sequence[Sequence[Stack]], unavailable: Collection[str], check: bool
) -> Outcome:
    """Configure and start each daemon, for those of its stacks whose components are installed."""
    outcome = Outcome()
    for stacks in daemons:
        installed = [stack for stack in stacks if _is_installed(stack, unavailable)]
        if installed:
            first = installed[0]
            changes, problem = ENGINES[first["engine"]].provision_daemon(installed, check)
            outcome.changes += changes
            if problem:
                outcome.unavailable[first["components"]["engine"]["name"]] = problem
    return outcome


def _is_installed(stack: Stack, unavailable: Collection[str]) -> bool:
    return all(part["name"] not in unavailable for part in stack["components"].values())
