"""Variants and stacks. A stack is an engine with a variant, such as podman/gvisor."""

from __future__ import annotations

from typing import Literal, Mapping, TypedDict

from .components import Component

# host.json allows `enclave`, but no variant can declare it.
Isolation = Literal["shared-kernel", "user-space-kernel", "virtual-machine", "enclave"]
# How a runtime is started and configured.
Interface = Literal["oci", "shim", "kata", "firecracker"]
EngineName = Literal[
    "podman", "docker", "containerd", "containerd-cri", "crio", "native", "firecracker"
]
# What a component does in a stack. A loader imports images for an engine that cannot.
ComponentRole = Literal["engine", "loader", "runtime", "kernel", "initrd"]
# The roles of the files that a guest boots from. Each is also a key of `VariantSettings`.
GUEST_FILES: tuple[Literal["kernel", "initrd"], ...] = ("kernel", "initrd")
# The components of one stack.
Components = Mapping[ComponentRole, Component]


class VariantSettings(TypedDict, total=False):
    """How a variant configures its guest, in the format of docs/stacks.md."""

    # For Kata.
    hypervisor: Literal["qemu", "clh"]
    shared_fs: Literal["virtio-fs", "9p"]
    cache: Literal["never", "metadata", "auto", "always"]
    direct_io: bool
    # The DAX window in MiB, or 0.
    dax: int
    block: bool
    template: bool
    # For Firecracker. The planner sets `none` for a release that lacks the setting.
    cache_type: Literal["Writeback", "Unsafe", "none"]
    # For both: the names of components.
    kernel: str
    initrd: str


class _VariantOptional(TypedDict, total=False):
    # The name of a component. Only an unsupported variant has none.
    runtime: str
    # The default is `oci`.
    interface: Interface
    flags: dict[str, str]
    settings: VariantSettings
    needs_kvm: bool
    # The host needs at least one of these device files.
    needs_device: list[str]
    # Why its stacks are always skipped.
    unsupported: str


class Variant(_VariantOptional):
    """A runtime with named settings, from group_vars/all/variants.yml or `testbed_variants`.

    The planner makes stacks from it, and run.json records it.
    """

    isolation: Isolation


class Guest(TypedDict):
    """A virtual machine's size where a case's resources give none. The planner chooses it."""

    cpus: int
    # In bytes.
    memory: int


class _StackOptional(TypedDict, total=False):
    # The most CPUs that its hypervisor gives a guest.
    most_cpus: int


class Stack(_StackOptional):
    """A stack resolved for one host. The planner makes it for provisioning and the runner."""

    name: str
    engine: EngineName
    # The command that reaches the engine.
    client: list[str]
    # None for `native`.
    variant: str | None
    # Empty for `native`, and for a stack that its variant or a pin rules out.
    components: dict[ComponentRole, Component]
    # The runtime's program. None where `components` is empty.
    binary: str | None
    # The runtime's flags, without their dashes.
    flags: dict[str, str]
    interface: Interface
    # Those of the variant, with their defaults.
    settings: VariantSettings
    # None unless the testbed configures a virtual machine for it.
    guest: Guest | None
    isolation: Isolation
    needs_kvm: bool
    # Why the host cannot run it.
    skip: str | None


def variant_of(stack: Stack) -> str:
    """The name of the stack's variant. Raises ValueError for `native`, which has none."""
    if stack["variant"] is None:
        raise ValueError(f"{stack['name']} has no variant")
    return stack["variant"]


def binary_of(stack: Stack) -> str:
    """The path of the stack's runtime. Raises ValueError for a stack without components."""
    if stack["binary"] is None:
        raise ValueError(f"{stack['name']} has no runtime")
    return stack["binary"]


def program_of(component: Component) -> str:
    """The path of a component's main program. Raises ValueError for a system package."""
    if component["binary"] is None:
        raise ValueError(f"{component['name']} is not installed under the testbed's prefix")
    return component["binary"]
