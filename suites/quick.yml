---
description: A first look, in about two minutes. Small differences may stay open.
stacks: [podman/runc, podman/crun, podman/gvisor, docker/runc, native]
baseline: podman/runc
repetitions: auto
max_repetitions: 12
budget: 80s
warmup: 0
workloads:
  - name: lifecycle
  - name: sysbench-cpu
    params: {events: 1000}
  - name: fio
    storage: disk
    cache: warm
    params: {rw: randread, bs: 4k, size: 64m, runtime: 0.6}
