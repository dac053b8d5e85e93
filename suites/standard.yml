---
description: Every variant and engine in every area, in about half an hour on each host's own storage.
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
  - containerd/kata-dax
  - containerd/kata-block
  - containerd/kata-template
  - containerd/kata-clh
  - containerd-cri/runc
  - crio/runc
  - firecracker
  - firecracker-unsafe
baseline: podman/runc
repetitions: 3
warmup: 0
workloads:
  - name: lifecycle
    repetitions: 5
    warmup: 1
  - name: sysbench-cpu
    params: {time: 2}
  # Many short processes and system calls.
  - name: command
    params: {argv: "find /usr/lib -maxdepth 2 -type d -exec true {} ';'"}
  # Direct, because a fast disk would have the whole file cached within the first second.
  - name: fio
    storage: own
    params: {rw: read, bs: 1m, size: 1g, runtime: 2, direct: true}
  - name: fio
    storage: own
    params: {rw: randread, bs: 4k, size: 1g, runtime: 2}
  - name: fio
    storage: own
    params: {rw: randwrite, bs: 4k, size: 256m, runtime: 2, fsync: 1}
  - name: fio
    storage: tmpfs
    params: {rw: [randread, randwrite], bs: 4k, size: 128m, runtime: 1}
