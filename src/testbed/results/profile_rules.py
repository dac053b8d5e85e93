"""The rules that give a profile's call stack its category. profile_rules.yml explains the keys."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ruamel.yaml import YAML

# By the version of the summary's method.
_FILES = {1: "profile_rules_1.yml", 2: "profile_rules.yml"}


def any_of(names: Sequence[str]) -> re.Pattern[str]:
    """Return a pattern that matches any of these shell patterns."""
    return re.compile("|".join(map(fnmatch.translate, names)) or "(?!)")


class KernelRule(NamedTuple):
    """A rule for the stacks that end in the kernel."""

    category: str
    process: re.Pattern[str]
    anywhere: re.Pattern[str]
    leaf: re.Pattern[str]
    unless: re.Pattern[str]


class HelperRule(NamedTuple):
    """A rule for the stacks that end in the code of a sandbox's helper."""

    category: str
    frames: re.Pattern[str]


class Rules(NamedTuple):
    """All the rules of one method, in their order."""

    kernel: list[KernelRule]
    helpers: list[HelperRule]

    def of_kernel(self, process: str, symbols: Sequence[str]) -> str | None:
        """Return the category of a process's kernel frames, of which the innermost is last."""
        for rule in self.kernel:
            fits = any(map(rule.anywhere.match, symbols)) or rule.leaf.match(symbols[-1])
            if fits and rule.process.match(process) and not any(map(rule.unless.match, symbols)):
                return rule.category
        return None

    def of_helper(self, frames: Sequence[str]) -> str | None:
        """Return the category of the innermost frame that has one."""
        for frame in reversed(frames):
            for rule in self.helpers:
                if rule.frames.match(frame):
                    return rule.category
        return None


@cache
def load(method: int) -> Rules:
    """Read the rules of one method."""
    table = YAML(typ="safe").load(Path(__file__).with_name(_FILES[method]))
    kernel = [
        KernelRule(
            category=rule["category"],
            process=any_of(rule.get("process", ["*"])),
            anywhere=any_of(rule.get("anywhere", ())),
            leaf=any_of(rule.get("leaf", ())),
            unless=any_of(rule.get("unless", ())),
        )
        for rule in table
        if "frames" not in rule
    ]
    helpers = [HelperRule(r["category"], any_of(r["frames"])) for r in table if "frames" in r]
    return Rules(kernel, helpers)
