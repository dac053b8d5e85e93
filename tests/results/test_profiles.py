"""Stacks from perf, and their categories. The stacks here are written for the test."""

from collections import Counter

import pytest

from testbed.host.linux import folding, perf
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
        ("entry_SYSCALL_64 clear_bhb_loop", "mode transition"),
        ("entry_SYSCALL_64 srso_alias_safe_ret", "mode transition"),
        ("kthread taskq_thread zio_execute", "filesystem processing"),
        ("kthread worker_thread kcryptd_crypt", "filesystem processing"),
        ("kthread worker_thread mmc_blk_mq_complete_work", "filesystem processing"),
        ("do_idle sched_ttwu_pending", "scheduling"),
        ("do_idle schedule_idle __schedule", "scheduling"),
        ("do_idle default_idle", None),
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
    assert len(found["categories"]) == 8
    assert found["symbols"] == {"libc.so.6`read": 50, "vfs_read_[k]": 50}


@pytest.mark.parametrize(
    ("folded", "category"),
    [
        ("pool;virtiofsd`fuse_session_process_buf;libc.so.6`pread64", "filesystem processing"),
        ("pool;virtiofsd`lo_read;virtiofsd`bitmap_test_and_clear_dirty", "memory processing"),
        ("fc_vmm;firecracker`virtio::block::request::Request::execute", "filesystem processing"),
        ("fc_vmm;__x64_sys_epoll_pwait_[k];ep_poll_[k]", "scheduling"),
        ("qemu-system-x86;__x64_sys_ppoll_[k];do_sys_poll_[k]", "mode transition"),
        ("exe;runsc`gvisor.dev/gvisor/pkg/sentry/fsimpl/gofer.Read", "filesystem processing"),
        (
            "exe;runsc`gvisor.dev/gvisor/pkg/sentry/vfs.Read;runsc`runtime.memmove",
            "memory processing",
        ),
    ],
)
def test_the_helpers_symbols_are_assigned_from_method_2_on(folded, category):
    assert profiles.category(folded, ["fio"]) == category
    assert profiles.category(folded, ["fio"], method=1) == "other"


def test_a_guests_time_is_a_category_that_lees_shares_leave_out(tmp_path):
    recorded = Counter({stack("vfs_read", "qemu"): 25, folding.OUTSIDE: 500})
    stacks = folding.with_guest(recorded, "cycles", 0.75)
    (tmp_path / "a.folded").write_text("".join(f"{k} {n}\n" for k, n in stacks.items()))
    found = profiles.shares(tmp_path / "a.folded", ["fio"])["categories"]
    assert (found["guest"], found["filesystem processing"]) == (75, 25)
    assert profiles.on_host(found)["filesystem processing"] == 100


def test_the_clocks_ticks_in_a_guest_are_no_mode_transition():
    exits = stack(f"{RUN} vmx_handle_exit", "CPU 0/KVM")
    recorded = Counter({stack(f"{RUN} vcpu_enter_guest.constprop.0", "CPU 0/KVM"): 70, exits: 30})
    assert folding.with_guest(recorded, "cpu-clock", 0.7) == {folding.GUEST: 70, exits: 30}


def event(name, pid, *frames):
    return [f"{name} {pid:5}    250 ", *(f"\t        7f00 {frame}" for frame in frames), ""]


def test_folding_adds_the_periods():
    lines = event(
        "CPU 0/KVM",
        7,
        "vfs_read ([kernel.kallsyms])",
        "kvm_vcpu_ioctl (/lib/modules/6.1/kvm.ko.xz)",
        "f(a;b) (/usr/bin/qemu (deleted))",
    )
    folded = "CPU 0/KVM;qemu`f(a:b);kvm_vcpu_ioctl_[k];vfs_read_[k]"
    assert folding.fold(lines * 2, [7]) == {folded: 500}


def test_folding_keeps_the_sandboxs_children_and_nothing_of_other_programs():
    lines = [
        "bash     7     0 PERF_RECORD_FORK(8:8):(7:7)",
        *event("fio", 8, "main (/usr/bin/fio)"),
        "cron     5     0 PERF_RECORD_FORK(8:8):(5:5)",
        *event("payroll", 8, "vfs_read ([kernel.kallsyms])", "pay (/opt/payroll)"),
        # As a container sees the tasks outside it.
        *event("payroll", 0, "pay (/opt/payroll)"),
        *event("payroll", 0, "wb_workfn ([kernel.kallsyms])", "kthread ([kernel.kallsyms])"),
        *event("payroll", 0, "do_idle ([kernel.kallsyms])"),
    ]
    assert folding.fold(lines, [7]) == {
        "fio;fio`main": 250,
        folding.OUTSIDE: 500,
        "[kernel];kthread_[k];wb_workfn_[k]": 250,
        "swapper;do_idle_[k]": 250,
    }


@pytest.mark.parametrize(("cpus", "size"), [(2, "64M"), (48, "8M"), (256, "2M"), (1024, "1M")])
def test_perfs_buffers_share_a_budget(monkeypatch, cpus, size):
    monkeypatch.setattr("os.cpu_count", lambda: cpus)
    assert f"--mmap-pages={size}" in perf.tracing([1], None)._options
