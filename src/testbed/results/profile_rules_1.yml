---
# The rules of method 1, with which `testbed verify` derives older summaries again. Never edit them.
- category: handling EPT
  anywhere:
    - handle_ept_violation  # Intel
    - handle_ept_misconfig
    - npf_interception  # AMD
    - kvm_handle_guest_abort  # arm64
    - user_mem_abort
    - tdp_page_fault  # until Linux 5.5
    - kvm_tdp_page_fault
    - kvm_tdp_mmu_*
    - kvm_mmu_page_fault
    - kvm_mmu_do_page_fault
- category: scheduling
  anywhere:
    - schedule
    - __schedule
    - schedule_*
    - try_to_wake_up
    - scheduler_tick  # until Linux 6.9
    - sched_tick
    - kvm_vcpu_block
    - kvm_vcpu_halt  # from Linux 5.17
    - kvm_vcpu_wfi
    - do_futex
    - do_sched_yield
- category: filesystem processing
  anywhere:
    - vfs_*
    - ksys_read
    - ksys_write
    - ksys_pread64
    - ksys_pwrite64
    - do_readv
    - do_writev
    - do_preadv
    - do_pwritev
    - do_fsync
    - do_sys_open*
    - io_submit_one
    - aio_read
    - aio_write
    - filemap_fault
    - wb_workfn
    - kjournald2
    - ext4_*
    - xfs_*
    - btrfs_*
    - blk_mq_*
  # A read or write of a socket, a pipe or an event passes through vfs_read too.
  unless: [sock_read_iter, sock_write_iter, "*pipe_read", "*pipe_write", eventfd_*, tun_chr_*]
- category: memory processing
  anywhere:
    - ksys_mmap_pgoff
    - "[Ss]y[Ss]_mmap_pgoff"  # until Linux 4.16
    - vm_mmap_pgoff
    - "*vm_munmap"
    - do_munmap
    - do_mprotect_pkey
    - do_madvise
    - exit_mmap
    - handle_mm_fault
    - "*do_page_fault"  # x86 until Linux 5.7, and arm64
    - "*exc_page_fault"
    - do_mem_abort
    - kswapd
  leaf:
    - copy_user_*  # x86 until Linux 6.3
    - rep_movs_alternative
    - "*copy_to_user"
    - "*copy_from_user"
    - _copy_to_iter
    - _copy_from_iter
    - "*memcpy*"
    - "*memmove"
    - clear_page*
- category: mode transition
  anywhere:
    - kvm_vcpu_ioctl
    - kvm_arch_vcpu_ioctl_run
    - vmx_handle_exit  # Intel
    - svm_handle_exit  # AMD
    - handle_exit  # AMD until Linux 5.11, and arm64
    # gVisor catches a system call with a signal or with ptrace.
    - __secure_computing
    - syscall_trace_enter
    - "*do_signal*"
    - do_notify_resume
    - "*sys_rt_sigreturn"
    - "*sys_ptrace"
  leaf:
    - entry_SYSCALL_*
    - entry_SYSRETQ_*
    - do_syscall_64
    - x64_sys_call
    - syscall_return_*
    - syscall_e*_user_mode*
    - "*exit_to_user_mode*"
    - el0_svc*
    - el0_sync*
    - el0t_64_sync*
    - do_el0_svc
    - invoke_syscall
