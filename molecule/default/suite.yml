---
stacks: [podman/runc, podman/gvisor, docker/runc, native]
repetitions: 2
warmup: 1
workloads:
  - name: lifecycle
  - name: sysbench-cpu
    warmup: 0
    params: {events: 1500}
  - name: fio
    warmup: 0
    repetitions: 1
    storage: [rootfs, disk, tmpfs, container-tmpfs]
    params: {rw: randwrite, size: 8m, runtime: 200ms}
