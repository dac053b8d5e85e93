"""What a host is and what it can do. Reads, and changes nothing."""

from __future__ import annotations

import os
import platform
import re
from pathlib import Path
from typing import Any, Mapping, Sequence

from . import cgroups, disks, kvm, layout, mounts, permissions, process, runs
from .errors import Refusal
from .files import read_text
from .provision import docker_config

_CPU = Path("/sys/devices/system/cpu")


def _field(text: str | None, pattern: str) -> str | None:
    match = re.search(pattern, text or "", re.M)
    return match[1].strip() if match else None


def _detected(option: str) -> str | None:
    """None where the host has no systemd-detect-virt."""
    return process.run(["systemd-detect-virt", option], 30).text.strip() or None


def _looks_like_a_container() -> bool:
    """The kernel gives its first process namespace this fixed number."""
    first = os.readlink("/proc/self/ns/pid") == "pid:[4026531836]"
    return not first or any(map(os.path.exists, ("/.dockerenv", "/run/.containerenv")))


def wsl(release: str) -> int | None:
    """The version of Windows' subsystem for Linux, which names its kernels."""
    if "microsoft-standard" in release or "WSL2" in release:
        return 2
    return 1 if release.endswith("-Microsoft") else None


def _gic() -> int | None:
    """The version of an Arm host's interrupt controller."""
    found = _field(read_text("/proc/interrupts"), r"\b(GIC(?:v\d|-\d)?)\b")
    return (3 if found == "GICv3" else 2) if found else None


def _cache() -> int | None:
    """The last-level caches together."""
    caches = {
        (read_text(index / "level"), read_text(index / "shared_cpu_list")): int(size[:-1]) << 10
        for index in _CPU.glob("cpu*/cache/index*")
        for size in [read_text(index / "size") or ""]
        if re.fullmatch(r"\d+K", size) and read_text(index / "type") != "Instruction"
    }
    last = max((str(level) for level, _ in caches), default=None)
    return sum(size for (level, _), size in caches.items() if level == last) or None


def machine() -> dict[str, Any]:
    """The hardware and system, as host.json records them. What cannot be read is None."""
    release, uname = read_text("/etc/os-release"), os.uname()
    memory = read_text("/proc/meminfo")
    board = read_text("/proc/device-tree/model") or read_text("/sys/class/dmi/id/product_name")
    hypervisor, container = _detected("--vm"), _detected("--container")
    return {
        "system": {
            "id": _field(release, r'^ID="?([^"\n]*)'),
            "version": _field(release, r'^VERSION_ID="?([^"\n]*)'),
            "name": _field(release, r'^PRETTY_NAME="?([^"\n]*)'),
            "package_arch": process.run(["dpkg", "--print-architecture"], 30).text.strip() or None,
            "systemd": layout.has_systemd(),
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
            "governor": read_text(_CPU / "cpu0/cpufreq/scaling_governor"),
            "memory": int(_field(memory, r"^MemTotal:\s+(\d+)") or 0) * 1024,
            "swap": int(_field(memory, r"^SwapTotal:\s+(\d+)") or 0) * 1024,
            "cache": _cache(),
            "gic": _gic(),
            "kvm_device": os.path.exists("/dev/kvm"),
        },
        "kernel": {
            "release": uname.release,
            "version": read_text("/proc/version"),
            "command_line": read_text("/proc/cmdline"),
            "cgroups": cgroups.mode(),
            "controllers": cgroups.controllers(),
            "mitigations": {p.name: read_text(p) for p in sorted(_CPU.glob("vulnerabilities/*"))},
        },
        # systemd says `qemu` for software emulation, and `kvm` for QEMU with hardware behind it.
        "emulated": hypervisor == "qemu",
    }


def place(path: str) -> dict[str, Any]:
    mount = mounts.holding(path)
    return {
        "path": os.path.realpath(path),
        "exists": os.path.isdir(path),
        "mount_point": mount.point,
        "unmounted": mounts.unmounted(path, read_text("/etc/fstab") or ""),
        "on_system": mount.device == mounts.holding("/").device,
        "fstype": mount.fstype,
        "source": mount.source,
        "options": mount.options,
        "disks": mounts.disks(mounts.block_device(mount)),
        "free": mounts.free_bytes(path),
    }


def _disk(name: str, declared: Mapping[str, Any]) -> dict[str, Any]:
    try:
        decision = disks.decide(name, declared)
    except (Refusal, OSError) as reason:
        return {"refusal": str(reason)}
    return {"device": str(decision.device), "action": decision.action, "size": decision.size}


def survey(
    paths: Mapping[str, str], devices: Mapping[str, Any], nodes: Sequence[str]
) -> dict[str, Any]:
    """`nodes` are the device files that the suite's stacks ask for."""
    exposed = permissions.exposed(permissions.sources())
    if exposed:
        raise Refusal(exposed)
    facts = {**machine(), "busy": runs.busy()}
    facts["runs"] = {"running": runs.running(), "unfetched": runs.unfetched()}
    if facts["busy"]:
        # The rest would disturb that run.
        return facts
    present = [node for node in nodes if os.path.exists(node)]
    return {
        **facts,
        "nodes": present,
        "address": _field(process.run(["hostname", "-I"], 30).text, r"(\d+\.\d+\.\d+\.\d+)"),
        # Now, so that nothing is downloaded for guests that cannot run.
        "kvm_obstacle": kvm.status(facts).get("reason") if "/dev/kvm" in present else None,
        "devices": {name: _disk(name, declared) for name, declared in devices.items()},
        "kvm_module": kvm.vendor_module(),
        "places": {name: place(path) for name, path in paths.items()},
        "docker_obstacle": docker_config.obstacle(),
    }
