"""The project's own data, for the commands that run without Ansible."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

ROOT = Path(__file__).resolve().parents[2]
SUITES = ROOT / "suites"


def constant(file: str, name: str) -> Any:
    return YAML(typ="safe").load(ROOT / "group_vars/all" / file)[f"__testbed_{name}"]
