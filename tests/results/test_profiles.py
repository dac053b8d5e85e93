"""Stacks from perf, and their categories. The stacks here are written for the test."""

import pytest

from testbed.host.linux import perf
from testbed.results import profiles

RUN = "kvm_vcpu_ioctl kvm_arch_vcpu_ioctl_run"


def stack(kernel, process="fio"):
    return ";".join([process, "libc.so.6`read", *(f"{name}_[k]" for name in kernel.split())])


@pytest.mark.parametrize(
    ("kernel", "category"),
    [
        (f"{RUN} vmx_handle_exit handle_ept_violation tdp_page_fault", "handling EPT"),
        (f"{RUN} npf_interception kvm_tdp_page_fault handle_mm_fault", "handling EPT"),
        (f"{RUN} handle_exit kvm_handle_guest_abort clear_page", "handling EPT"),
        (f"{RUN} vmx_handle_exit", "mode transition"),
        (f"{RUN} kvm_vcpu_halt schedule", "scheduling"),
        ("el0t_64_sync el0_svc", "mode transition"),
        ("do_syscall_64 ksys_read vfs_read copy_user_generic", "filesystem processing"),
        ("do_syscall_64 ksys_mmap_pgoff", "memory processing"),
        ("do_syscall_64 vfs_read sock_read_iter _copy_to_iter.isra.0", "memory processing"),
        ("do_syscall_64 vfs_write sock_write_iter tcp_sendmsg", "other"),
        ("", "application"),
    ],
)
def test_each_vendors_and_each_kernels_names(kernel, category):
    assert profiles.category(stack(kernel), ["fio"]) == category


def test_shares_leave_out_the_idle_time(tmp_path):
    lines = [
        f"{stack('')} 10",
        f"{stack('', 'qemu')} 10",
        f"{stack('vfs_read')} 20",
        "swapper;intel_idle_[k] 1000",
        "ssh;do_idle_[k];default_idle_[k] 1000",
    ]
    (tmp_path / "a.folded").write_text("\n".join(lines))
    found = profiles.shares(tmp_path / "a.folded", ["fio"])
    assert {name: share for name, share in found["categories"].items() if share} == {
        "filesystem processing": 50,
        "application": 25,
        "other": 25,
    }
    assert len(found["categories"]) == 7
    assert found["symbols"] == {"libc.so.6`read": 50, "vfs_read_[k]": 50}


def test_folding_adds_the_periods():
    event = [
        "CPU 0/KVM   250 ",
        "\tffffffff8100 vfs_read ([kernel.kallsyms])",
        "\tffffffffc000 kvm_vcpu_ioctl (/lib/modules/6.1/kvm.ko.xz)",
        "\t        7f00 f(a;b) (/usr/bin/qemu (deleted))",
        "",
    ]
    assert perf.fold(event * 2) == {"CPU 0/KVM;qemu`f(a:b);kvm_vcpu_ioctl_[k];vfs_read_[k]": 500}
