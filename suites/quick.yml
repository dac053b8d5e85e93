---
description: A first look, in about two minutes. Too short for a verdict on small differences.
stacks: [podman/runc, podman/crun, podman/gvisor, docker/runc, native]
baseline: podman/runc
repetitions: 4
warmup: 0
workloads:
  - name: lifecycle
  - name: sysbench-cpu
    params: {time: 1}
  - name: fio
    storage: disk
    cache: warm
    params: {rw: randread, bs: 4k, size: 64m, runtime: 1}
