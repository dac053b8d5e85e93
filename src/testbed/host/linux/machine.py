"""The description of a host's system, hardware and kernel, as host.json records it."""

from __future__ import annotations

import os
import platform
import re

from ..common import paths, process
from ..common.files import read_text
from ..model import Machine
from . import cgroups, hardware


def _field(text: str | None, pattern: str) -> str | None:
    """Return the first group of the first match of `pattern`, or None."""
    match = re.search(pattern, text or "", re.M)
    return match[1].strip() if match else None


def _detected(option: str) -> str | None:
    """Return the answer of systemd-detect-virt, or None if the host lacks that program."""
    return process.run(["systemd-detect-virt", option], 30).text.strip() or None


def _looks_like_a_container() -> bool:
    """Detect a container without systemd. The initial PID namespace has a fixed inode number."""
    first = os.readlink("/proc/self/ns/pid") == "pid:[4026531836]"
    return not first or any(map(os.path.exists, ("/.dockerenv", "/run/.containerenv")))


def identity() -> str:
    """Return a string that differs between running hosts, even containers on one kernel."""
    boot = read_text("/proc/sys/kernel/random/boot_id")
    return f"{boot} {os.readlink('/proc/self/ns/pid')} {os.stat('/').st_dev}"


def wsl(release: str) -> int | None:
    """Return the WSL version that a kernel release belongs to, or None outside WSL."""
    if "microsoft-standard" in release or "WSL2" in release:
        return 2
    return 1 if release.endswith("-Microsoft") else None


def _gic() -> int | None:
    """Return the version of an Arm host's interrupt controller."""
    found = _field(read_text("/proc/interrupts"), r"\b(GIC(?:v\d|-\d)?)\b")
    if not found:
        return None
    return 3 if found == "GICv3" else 2


def address_bits(maps: str | None) -> int | None:
    """Return the width of a process's addresses. The stack is at the top of its memory map."""
    start = _field(maps, r"^([0-9a-f]+)-.* \[stack\]$")
    return int(start, 16).bit_length() if start else None


def describe() -> Machine:
    """Describe this host. A value that cannot be read is None."""
    release, uname = read_text("/etc/os-release"), os.uname()
    memory = read_text("/proc/meminfo")
    board = read_text("/proc/device-tree/model") or read_text("/sys/class/dmi/id/product_name")
    hypervisor, container = _detected("--vm"), _detected("--container")
    drivers, topology = hardware.drivers(), hardware.topology()
    # A virtual machine shows its microcode version only in /proc/cpuinfo.
    microcode = _field(read_text("/proc/cpuinfo"), r"^microcode\s*:(.*)")
    return {
        "system": {
            "id": _field(release, r'^ID="?([^"\n]*)'),
            "version": _field(release, r'^VERSION_ID="?([^"\n]*)'),
            "name": _field(release, r'^PRETTY_NAME="?([^"\n]*)'),
            "package_arch": process.run(["dpkg", "--print-architecture"], 30).text.strip() or None,
            "systemd": paths.has_systemd(),
            "python": platform.python_version(),
            "hypervisor": hypervisor,
            "container": container,
            "wsl": wsl(uname.release),
            "shares_kernel": container not in (None, "none") or _looks_like_a_container(),
        },
        "hardware": {
            "arch": uname.machine,
            "board": board and board.rstrip("\0"),
            "raspberry_pi": (board or "").startswith("Raspberry Pi"),
            "cpu": _field(process.run(["lscpu"], 30).text, r"^\s*Model name:(.*)"),
            "cpus": sorted(os.sched_getaffinity(0)),
            "sockets": topology["sockets"],
            "numa_nodes": topology["numa_nodes"],
            "cores": topology["cores"],
            "smt": topology["smt"],
            "core_types": topology["core_types"],
            "governor": drivers["governor"],
            "scaling_driver": drivers["scaling_driver"],
            "idle_driver": drivers["idle_driver"],
            "microcode": drivers["microcode"] or microcode,
            "memory": int(_field(memory, r"^MemTotal:\s+(\d+)") or 0) * 1024,
            "swap": int(_field(memory, r"^SwapTotal:\s+(\d+)") or 0) * 1024,
            "cache": hardware.last_level_cache(),
            "gic": _gic(),
            "kvm_device": os.path.exists("/dev/kvm"),
        },
        "kernel": {
            "release": uname.release,
            "version": read_text("/proc/version"),
            "command_line": read_text("/proc/cmdline"),
            "cgroups": cgroups.mode(),
            "controllers": cgroups.controllers(),
            "mitigations": hardware.mitigations(),
            "address_bits": address_bits(read_text("/proc/self/maps")),
            "clock_source": hardware.clock_source(),
            "apparmor": read_text("/sys/module/apparmor/parameters/enabled") == "Y",
            "huge_pages": hardware.huge_pages(),
        },
        # systemd says `qemu` for software emulation, and `kvm` for QEMU with hardware behind it.
        "emulated": hypervisor == "qemu",
    }


def refresh_tuned(host: Machine) -> None:
    """Update a description with the current values of the settings that tuning changes."""
    host["hardware"]["governor"] = hardware.drivers()["governor"]
    host["kernel"]["huge_pages"] = hardware.huge_pages()
