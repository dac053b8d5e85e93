---
description: The run in results/example. Small, and with each kind of chart.
stacks: [podman/runc, podman/crun, podman/gvisor, native]
baseline: podman/runc
repetitions: auto
max_repetitions: 15
budget: 4min
warmup: 0
workloads:
  - name: lifecycle
  - name: density
    params: {count: 6}
  - name: sysbench-cpu
    params: {events: 1000}
  - name: syscall
    params: {time: 0.3}
  - name: fio
    storage: disk
    cache: warm
    params: {rw: randread, bs: 4k, size: 64m, runtime: 0.6}
    profile: true
  - name: fio
    storage: disk
    cache: warm
    params: {rw: randread, bs: 1m, size: 64m, runtime: 0.6}
