---
description: A first look, in about two minutes. Small differences may stay open.
stacks: [podman/runc, podman/crun, podman/gvisor, docker/runc, native]
baseline: podman/runc
repetitions: auto
budget: 80s
warmup: 0
workloads:
  - name: lifecycle
  - name: sysbench-cpu
    params: {time: 1}
  - name: fio
    storage: disk
    cache: warm
    params: {rw: randread, bs: 4k, size: 64m, runtime: 1}
