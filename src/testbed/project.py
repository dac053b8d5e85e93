"""The project's own data, for the commands that run without Ansible."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from testbed.host.common.errors import Refusal

_PACKAGES = Path(__file__).resolve().parents[1]
# A checkout, or the collection that the wheel has put beside this package.
ROOT = (
    _PACKAGES.parent
    if _PACKAGES.name == "src"
    else _PACKAGES / "ansible_collections/testbed/runtimes"
)
SUITES = ROOT / "suites"


def constant(file: str, name: str) -> Any:
    return YAML(typ="safe").load(ROOT / "group_vars/all" / file)[f"__testbed_{name}"]


def start_inventory(folder: Path) -> Path:
    target = folder / "hosts.yml"
    if target.exists() or target.is_symlink():
        raise Refusal(f"{target} exists, and is not overwritten; edit it, or give another folder")
    folder.mkdir(parents=True, exist_ok=True)
    target.write_bytes((ROOT / "inventories/lab/hosts.yml").read_bytes())
    return target
