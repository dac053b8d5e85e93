"""Firecracker's configuration file and command line, for each of its releases."""

from __future__ import annotations

from pathlib import Path
from typing import Dict, Mapping, Sequence, Union

from ..model import (
    Stack,
)
from ..model.stacks import binary_of
from .vm import guest
from .vm.guest import Size

# The releases that brought a configuration file, an initrd, and a cache type.
CONFIG_FILE, INITRD, CACHE_TYPE = (0, 19), (0, 21), (0, 25)
INIT = "/testbed-init"
# The user that the jailer runs the VMM as: an id that neither Debian nor systemd assigns.
USER = 60999
# Firecracker's default would forbid modules and the serial port.
_BOOT = (
    "console=ttyS0 reboot=k panic=1 quiet pci=off i8042.noaux i8042.nomux i8042.dumbkbd "
    f"random.trust_cpu=on root=/dev/vda rootfstype=ext4 init={INIT}"
)
# One object of the configuration file. Its keys differ by release.
_Section = Dict[str, Union[str, int, bool]]


def configuration(
    stack: Stack, size: Size, drives: Mapping[str, bool], tap: str | None
) -> dict[str, _Section | list[_Section]]:
    """The contents of a guest's config.json.

    `drives` maps each drive's file name, relative to config.json, to whether it is writable. The
    first is the root filesystem.
    """
    release = guest.runtime_release(stack)
    cache = {"cache_type": stack["settings"]["cache_type"]} if release >= CACHE_TYPE else {}
    initrd = {"initrd_path": "initrd"} if "initrd" in stack["components"] else {}
    boot_args = f"{_BOOT} {'rw' if next(iter(drives.values())) else 'ro'}"
    return {
        "boot-source": {"kernel_image_path": "kernel", "boot_args": boot_args, **initrd},
        "drives": [
            {
                "drive_id": name,
                "path_on_host": name,
                "is_root_device": False,
                "is_read_only": not writable,
                **cache,
            }
            for name, writable in drives.items()
        ],
        "machine-config": {
            "vcpu_count": size.cpus,
            "mem_size_mib": size.mebibytes,
            "smt" if release >= (1, 0) else "ht_enabled": False,
        },
        "network-interfaces": [{"iface_id": "eth0", "host_dev_name": tap}] if tap else [],
    }


def jailer(stack: Stack) -> Path | None:
    """The jailer's program, if the release has one beside Firecracker under a matching name."""
    binary = Path(binary_of(stack))
    beside = binary.with_name(binary.name.replace("firecracker", "jailer", 1))
    return beside if beside != binary and beside.is_file() else None


def command(stack: Stack, name: str, jails: Path) -> Sequence[str]:
    """The command that starts the guest `name`, through the jailer if there is one."""
    own = ["--no-api", "--config-file", "config.json"]
    program = jailer(stack)
    if not program:
        return [binary_of(stack), *own]
    argv = [str(program), "--id", name, "--exec-file", binary_of(stack)]
    argv += ["--uid", str(USER), "--gid", str(USER), "--chroot-base-dir", str(jails)]
    if guest.runtime_release(stack) < (0, 24):
        argv += ["--node", "0"]
    return [*argv, "--", *own]
