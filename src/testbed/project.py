"""Finds the project's own files (suites, group_vars) for the commands that run without Ansible."""

from __future__ import annotations

from pathlib import Path
from typing import Literal, overload

from ruamel.yaml import YAML

from testbed.host.common.errors import Refusal
from testbed.host.model import PinSet, Variant

_PACKAGES = Path(__file__).resolve().parents[1]
# A checkout, or the collection that the wheel has put beside this package.
ROOT = (
    _PACKAGES.parent
    if _PACKAGES.name == "src"
    else _PACKAGES / "ansible_collections/testbed/runtimes"
)
SUITES = ROOT / "suites"


@overload
def constant(file: str, name: Literal["pin_sets"]) -> dict[str, PinSet]: ...
@overload
def constant(file: str, name: Literal["variants"]) -> dict[str, Variant]: ...
def constant(file: str, name: str) -> object:
    """Read the variable `__testbed_NAME` from a file in group_vars/all."""
    return YAML(typ="safe").load(ROOT / "group_vars/all" / file)[f"__testbed_{name}"]


def start_inventory(folder: Path) -> Path:
    """Copy the example inventory into `folder`, and return the new file's path."""
    target = folder / "hosts.yml"
    if target.exists() or target.is_symlink():
        raise Refusal(f"{target} exists, and is not overwritten; edit it, or give another folder")
    folder.mkdir(parents=True, exist_ok=True)
    target.write_bytes((ROOT / "inventories/lab/hosts.yml").read_bytes())
    return target
