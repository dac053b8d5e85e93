"""A Kata variant's configuration: the release's own file, with the variant's settings in it."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any, Mapping

from ..common.errors import Refusal
from .vm.guest import Size

# Where a release expects to be unpacked.
_HOME = "/opt/kata"


class Toml:
    """Kata's files have one `key = value` on a line, and Python 3.8 has no TOML library."""

    def __init__(self, text: str) -> None:
        self.tables: dict[str, dict[str, str]] = {}
        table = self.tables.setdefault("", {})
        for line in (line.strip() for line in text.splitlines()):
            header = re.fullmatch(r"\[([\w.-]+)\]\s*(#.*)?", line)
            entry = re.fullmatch(r"([\w-]+)\s*=\s*(.+)", line)
            if header:
                table = self.tables.setdefault(header[1], {})
            elif entry and not re.fullmatch(r"\[[^]]*", entry[2]):
                table[entry[1]] = entry[2]
            elif line and not line.startswith("#"):
                raise Refusal(f"Kata's configuration has `{line}`; put each key on one line")

    def get(self, table: str, key: str) -> Any:
        """Strings, numbers, booleans and their lists are written as in JSON."""
        value = self.tables.get(table, {}).get(key)
        try:
            return value and json.JSONDecoder().raw_decode(value)[0]
        except ValueError as error:
            raise Refusal(f"Kata's configuration has {key} = {value}; use double quotes") from error

    def set(self, table: str, **values: Any) -> None:
        """None takes a key out."""
        entries = self.tables.setdefault(table, {})
        entries.update({key: json.dumps(value) for key, value in values.items()})
        for key in (key for key, value in values.items() if value is None):
            del entries[key]

    def __str__(self) -> str:
        return "".join(
            f"[{table}]\n" * bool(table) + "".join(f"{k} = {v}\n" for k, v in entries.items())
            for table, entries in self.tables.items()
        )


def home(stack: Mapping[str, Any]) -> Path:
    """What stands for /opt/kata: the shim is in its bin/."""
    return Path(stack["binary"]).parents[1]


def hypervisor_table(stack: Mapping[str, Any]) -> str:
    return f"hypervisor.{stack['settings']['hypervisor']}"


def make(stack: Mapping[str, Any], size: Size, template: Path) -> Toml:
    settings, table = stack["settings"], hypervisor_table(stack)
    shipped = home(stack) / f"share/defaults/kata-containers/configuration-{settings['hypervisor']}"
    try:
        text = shipped.with_suffix(".toml").read_text(encoding="utf-8")
    except OSError as error:
        raise Refusal(f"there is no {shipped}.toml; pin a whole kata-static archive") from error
    config = Toml(text.replace(f'"{_HOME}/', f'"{home(stack)}/'))
    # Kata would add a container's limits to these. So it is given none, and never resizes.
    config.set(
        table, default_vcpus=size.cpus, default_maxvcpus=size.cpus, default_memory=size.mebibytes
    )
    config.set("runtime", static_sandbox_resource_mgmt=True)
    # The sample's own deadline is to end a slow boot.
    config.set("runtime", create_container_timeout=600)
    config.set("agent.kata", dial_timeout=600)
    config.set(table, disable_block_device_use=not settings["block"])
    if settings["block"]:
        config.set(
            table, block_device_cache_set=True, block_device_cache_direct=settings["direct_io"]
        )
    if settings["shared_fs"] == "9p":
        config.set(table, shared_fs="virtio-9p")
    else:
        direct = ["--allow-direct-io"] * settings["direct_io"]
        config.set(
            table,
            shared_fs="virtio-fs",
            virtio_fs_cache=settings["cache"],
            virtio_fs_cache_size=settings["dax"],
            virtio_fs_extra_args=[*(config.get(table, "virtio_fs_extra_args") or []), *direct],
        )
    if settings["template"]:
        config.set("factory", enable_template=True, template_path=str(template))
        initrd = home(stack) / "share/kata-containers/kata-containers-initrd.img"
        config.set(table, initrd=str(initrd), image=None)
    if "kernel" in stack["components"]:
        config.set(table, kernel=stack["components"]["kernel"]["binary"])
    if "initrd" in stack["components"]:
        config.set(table, initrd=stack["components"]["initrd"]["binary"], image=None)
    return config
