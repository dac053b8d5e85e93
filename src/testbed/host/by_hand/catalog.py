"""The catalog: every stack that has been provisioned on this host, for `testbed-run`."""

from __future__ import annotations

import copy
import json
from typing import Mapping

from ..common import files, paths
from ..common.errors import Refusal
from ..common.names import unknown
from ..model import Stack
from ..model.by_hand import CatalogEntry, Problem

FILE = paths.CONFIGURATION / "stacks.json"


def read() -> dict[str, CatalogEntry]:
    """Return the entries by the stack's name. There are none before the first provisioning."""
    try:
        entries: dict[str, CatalogEntry] = json.loads(FILE.read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise Refusal(f"{FILE} is damaged ({error}); delete it, and provision again") from error
    return entries


def write(entries: Mapping[str, CatalogEntry]) -> None:
    FILE.parent.mkdir(parents=True, exist_ok=True)
    files.write_json(FILE, entries)


def setup_of(stack: Stack) -> Stack:
    """Return a stack without the survey's findings, which differ once its engine is installed."""
    setup = copy.deepcopy(stack)
    for component in setup["components"].values():
        component.pop("found_version", None)
    return setup


def describe(problem: Problem) -> str:
    """A problem in the words that the playbooks use."""
    return f"{'BROKEN' if problem['broken'] else 'cannot run here'}: {problem['reason']}"


def runnable(name: str) -> CatalogEntry:
    """Return a stack's entry. Raises Refusal if the host lacks the stack, or it does not run."""
    entries = read()
    if name not in entries:
        raise Refusal(f"{unknown('stack', name, entries)}; provision it to use it here")
    problem = entries[name]["problem"]
    if problem:
        raise Refusal(f"{name}: {describe(problem)}")
    return entries[name]
