"""What the modules `machine` and `kvm_check` leave for stock modules to do."""

from __future__ import annotations

from typing import TypedDict

from .task_results import ChangeResult, RebootResult


class SystemFile(TypedDict):
    """A file for `ansible.builtin.copy` to write. It is in the ledger."""

    dest: str
    content: str


class MachineResult(RebootResult):
    """The result of the module `machine`."""

    # Whether to set up KVM. Never on a host that shares its kernel.
    kvm: bool
    # The kernel modules to load for it.
    modules: list[str]


class KvmCheckResult(ChangeResult):
    """The result of the module `kvm_check`."""

    files: list[SystemFile]
    # The devices to give to the group `kvm`.
    devices: list[str]
