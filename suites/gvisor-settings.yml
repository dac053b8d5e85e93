---
description: What each of gVisor's main settings gains or costs, changed one at a time.
stacks:
  - podman/runc
  - podman/gvisor
  - {stack: podman/gvisor, flags: {platform: [ptrace, kvm]}}
  - {stack: podman/gvisor, flags: {directfs: false}}
  - {stack: podman/gvisor, flags: {overlay2: [none, "root:memory"]}}
  # runsc refuses a shared root that has an overlay.
  - {stack: podman/gvisor, flags: {overlay2: none, file-access: shared}}
  - {stack: podman/gvisor, flags: {file-access-mounts: exclusive}}
  - {stack: podman/gvisor, flags: {network: host}}
baseline: podman/runc
repetitions: auto
budget: 20min
placement: auto
warmup: 0
workloads:
  - name: lifecycle
    warmup: 1
  - name: syscall
    params: {time: 0.3}
  - name: redis
    params: {time: 2}
  # The overlay and `file-access` apply to the root, and `file-access-mounts` to the disk.
  - name: fio
    storage: [rootfs, disk]
    cache: warm
    params: {rw: randwrite, bs: 4k, size: 64m, runtime: 1}
