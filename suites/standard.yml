---
description: Each engine and kind of runtime in every area, on each host's own storage; about 40 minutes on a server.
stacks:
  - native
  - podman/runc
  - podman/crun
  - podman/gvisor
  - podman/gvisor-ptrace
  - podman/gvisor-kvm
  - podman/gvisor-hostnet
  - podman/gvisor-legacy
  - docker/runc
  - docker/kata
  - containerd/runc
  - containerd/kata-9p
  - containerd/kata-block
  - containerd/kata-template
  - containerd/kata-clh
  - containerd-cri/runc
  - containerd-cri/gvisor
  - crio/runc
  - crio/gvisor
  - firecracker
  - firecracker-unsafe
baseline: podman/runc
repetitions: auto
budget: 40min
placement: auto
warmup: 0
workloads:
  - name: lifecycle
    warmup: 1
  - name: sysbench-cpu
    params: {time: 1}
  - name: sysbench-memory
    params: {bs: auto, time: 1}
  - name: syscall
    params: {time: 0.3}
  - name: footprint
    params: {count: 1, settle: 0.5}
  - name: iperf
    params: {time: 1}
  - name: redis
    params: {time: 1}
  # This uses direct I/O, because on a fast disk the whole file would be cached within a second.
  - name: fio
    storage: own
    params: {rw: read, bs: 1m, size: 1g, runtime: 2, direct: true}
  - name: fio
    storage: own
    params: {rw: randwrite, bs: 4k, size: 256m, runtime: 2, fsync: 1}
