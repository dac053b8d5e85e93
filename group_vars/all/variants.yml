---
# The shipped variants. A variant is a pinned runtime with named settings; docs/stacks.md describes
# the keys.
# The stacks of a variant with `unsupported` are always skipped, with that text as the reason.
__testbed_variants:
  runc:
    runtime: runc
    isolation: shared-kernel
  crun:
    runtime: crun
    isolation: shared-kernel
  # gVisor with its release's defaults. The proof records which platform it really used.
  gvisor:
    runtime: runsc
    isolation: user-space-kernel
  gvisor-ptrace:
    runtime: runsc
    isolation: user-space-kernel
    flags: {platform: ptrace}
  gvisor-kvm:
    runtime: runsc
    isolation: user-space-kernel
    flags: {platform: kvm}
    needs_kvm: true
  gvisor-hostnet:
    runtime: runsc
    isolation: user-space-kernel
    flags: {network: host}
  # gVisor's defaults until 2023, which the published studies used.
  gvisor-legacy:
    runtime: runsc
    isolation: user-space-kernel
    flags: {platform: ptrace, overlay2: none, directfs: "false"}
  gvisor-legacy-hostnet:
    runtime: runsc
    isolation: user-space-kernel
    flags: {platform: ptrace, overlay2: none, directfs: "false", network: host}
  kata:
    runtime: kata
    interface: kata
    isolation: virtual-machine
  kata-9p:
    runtime: kata-9p
    interface: kata
    isolation: virtual-machine
    settings: {shared_fs: 9p}
  kata-9p-kernel:
    runtime: kata-9p
    interface: kata
    isolation: virtual-machine
    settings: {shared_fs: 9p, kernel: kata-kernel}
  # The size of the DAX window, in MiB, is the default of Kata 1.
  kata-dax:
    runtime: kata
    interface: kata
    isolation: virtual-machine
    settings: {dax: 1024}
  kata-block:
    runtime: kata
    interface: kata
    isolation: virtual-machine
    settings: {block: true}
  # This uses 9p, because a guest with virtio-fs cannot be cloned.
  kata-template:
    runtime: kata-9p
    interface: kata
    isolation: virtual-machine
    settings: {shared_fs: 9p, template: true}
  kata-clh:
    runtime: kata
    interface: kata
    isolation: virtual-machine
    settings: {hypervisor: clh}
  firecracker:
    runtime: firecracker
    interface: firecracker
    isolation: virtual-machine
    settings: {kernel: firecracker-kernel, cache_type: Writeback}
  # Firecracker's default cache type, which ignores the guest's flushes.
  firecracker-unsafe:
    runtime: firecracker
    interface: firecracker
    isolation: virtual-machine
    settings: {kernel: firecracker-kernel, cache_type: Unsafe}
  rune:
    runtime: rune
    isolation: shared-kernel
    needs_device: [/dev/sgx_enclave, /dev/sgx/enclave, /dev/isgx]
    unsupported: >-
      rune enters an SGX enclave only with an image that holds an enclave runtime, and would run
      the workload image as runc does; measure it by hand
  runnc:
    runtime: runnc
    isolation: user-space-kernel
    unsupported: Nabla's runnc runs only unikernel images of its own; measure it by hand
  rkt:
    isolation: shared-kernel
    unsupported: rkt is discontinued, and the testbed does not support it; use podman/runc
