"""What a host is: its system, hardware and kernel. A value that cannot be read is None."""

from __future__ import annotations

from typing import Literal, TypedDict

# Debian's names for the supported architectures. The kernel calls them x86_64 and aarch64.
Arch = Literal["amd64", "arm64"]
CgroupMode = Literal["v1", "hybrid", "v2"]


class _SystemOptional(TypedDict, total=False):
    # The version of Windows Subsystem for Linux.
    wsl: int | None
    # True if the host is itself a container.
    shares_kernel: bool


class System(_SystemOptional):
    """A host's operating system. Part of `Machine`."""

    # ID, VERSION_ID and PRETTY_NAME of /etc/os-release.
    id: str | None
    version: str | None
    name: str | None
    # What dpkg reports. The planner refuses a host where it is not an `Arch`.
    package_arch: str | None
    systemd: bool
    python: str
    # What systemd-detect-virt prints, which is "none" on bare metal.
    hypervisor: str | None
    container: str | None


class CoreType(TypedDict):
    """A group of identical cores. A hybrid processor has several. Part of `Hardware`."""

    # A CPU list such as "0-3,8".
    cpus: str
    threads_per_core: int
    # In bytes.
    level_2_cache: int | None
    # The highest of its cores, in Hz.
    max_frequency: int | None


class _HardwareOptional(TypedDict, total=False):
    raspberry_pi: bool
    sockets: int | None
    numa_nodes: int | None
    cores: int | None
    # Whether a core has more than one thread online.
    smt: bool | None
    core_types: list[CoreType]
    scaling_driver: str | None
    idle_driver: str | None
    microcode: str | None
    # The bytes of all last-level caches together.
    cache: int | None
    # The version of Arm's interrupt controller.
    gic: int | None


class Hardware(_HardwareOptional):
    """A host's board, processors and memory. Part of `Machine`."""

    # As `uname -m` prints it.
    arch: str
    board: str | None
    # The processor's model name.
    cpu: str | None
    # The numbers of the CPUs that the testbed may use.
    cpus: list[int]
    governor: str | None
    # Both in bytes.
    memory: int
    swap: int
    # Whether /dev/kvm exists. `KvmStatus` says whether it works.
    kvm_device: bool


class HugePages(TypedDict):
    """The kernel's huge page settings. Part of `Kernel`."""

    transparent: str | None
    defrag: str | None
    # The number of reserved pages by their size, such as 2048kB.
    static: dict[str, int]


class _KernelOptional(TypedDict, total=False):
    # The width of a process's virtual addresses.
    address_bits: int | None
    clock_source: str | None
    apparmor: bool
    huge_pages: HugePages


class Kernel(_KernelOptional):
    """A host's running kernel. Part of `Machine`."""

    release: str
    # The text of /proc/version.
    version: str | None
    command_line: str | None
    cgroups: CgroupMode
    # The cgroup controllers that are enabled.
    controllers: list[str]
    # By CPU vulnerability, what sysfs says of it.
    mitigations: dict[str, str | None]


class Machine(TypedDict):
    """A host's description of itself. Both `Survey` and `HostRecord` extend it.

    The code always writes every key of its parts. Some are optional because stored runs lack them.
    """

    system: System
    hardware: Hardware
    kernel: Kernel
    # True under software emulation, where timings say nothing about real hardware.
    emulated: bool


class Drive(TypedDict):
    """A whole disk as sysfs describes it. The survey reads it, and the report shows it."""

    model: str | None
    firmware: str | None
    scheduler: str | None
    write_cache: str | None


class _KvmStatusOptional(TypedDict, total=False):
    # Why KVM is not usable.
    reason: str


class KvmStatus(_KvmStatusOptional):
    """Whether a test guest ran under KVM. The survey and the runner check it."""

    usable: bool
