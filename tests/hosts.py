"""Hosts that cannot all exist here: their surveys are written out."""


def place(path, fstype="ext4", disks=("sda",), **other):
    facts = {"path": path, "exists": True, "fstype": fstype, "source": "/dev/x", "options": "rw"}
    facts.update(unmounted=None, on_system=False)
    return {**facts, "disks": list(disks), "free": 10 << 30, **other}


def folder(path, fstype="ext4", flags=(), free=100 << 30):
    return {"path": path, "fstype": fstype, "flags": list(flags), "free": free, "device": 1}


def layout(cpus, memory):
    """One node of equal cores without SMT."""
    core = {"nodes": [0], "kind": 0, "cache": None, "capacity": 0, "frequency": 0}
    cores = [{"cpus": [number], **core} for number in range(cpus)]
    return {"cores": cores, "nodes": [{"number": 0, "memory": memory}]}


def surveyed(cpus, memory, cache):
    """Debian 13 on x86_64, without KVM."""
    return {
        "system": {
            "id": "debian",
            "version": "13",
            "name": "Some Linux",
            "package_arch": "amd64",
            "systemd": True,
            "shares_kernel": False,
            "hypervisor": "none",
            "wsl": None,
        },
        "hardware": {
            "arch": "x86_64",
            "cpus": list(range(cpus)),
            "memory": memory,
            "kvm_device": False,
            "raspberry_pi": False,
            "gic": None,
            "cache": cache,
        },
        "kernel": {"controllers": ["cpu", "cpuset", "memory"], "cgroups": "v2", "address_bits": 47},
        "places": {"disk": place("/var/lib/testbed"), "tmpfs": place("/var/lib/testbed/tmpfs")},
        "folders": {
            "state": folder("/var/lib/testbed"),
            "prefix": folder("/opt/testbed"),
            "podman": folder("/var/lib/containers/storage"),
        },
        "docker_obstacle": None,
        "docker_version": None,
        "busy": None,
        "devices": {},
        "kvm_module": None,
        "kvm_obstacle": None,
        "nodes": [],
        "address": "192.0.2.1",
        "layout": layout(cpus, memory),
    }


def server(threads, cache=512 << 20):
    """With KVM and an NVMe drive."""
    survey = surveyed(threads, 256 << 30, cache)
    survey["hardware"]["kvm_device"] = True
    survey["places"]["nvme"] = place("/mnt/nvme", disks=["nvme0n1"], free=900 << 30)
    return survey


def raspberry_pi(rebooted):
    """A Pi 4 with Raspberry Pi OS, which has no memory cgroup until its command line asks."""
    survey = surveyed(4, 3790 << 20, 1 << 20)
    survey["system"]["package_arch"] = "arm64"
    survey["hardware"].update(arch="aarch64", raspberry_pi=True, gic=2, kvm_device=True)
    survey["kernel"]["address_bits"] = 39
    survey["board"] = {"temperature": 48.0, "vcgencmd": True, "package": None}
    if not rebooted:
        survey["kernel"]["controllers"].remove("memory")
    survey["places"]["microsd"] = place("/var/lib", disks=["mmcblk0"], on_system=True)
    return survey
