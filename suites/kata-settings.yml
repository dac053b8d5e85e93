---
description: What each of Kata's main settings gains or costs, changed one at a time.
stacks:
  - containerd/runc
  - containerd/kata
  - {stack: containerd/kata, settings: {hypervisor: clh}}
  - {stack: containerd/kata, settings: {cache: [never, metadata, always]}}
  - {stack: containerd/kata, settings: {block: true}}
  # 9p needs an older release of Kata, and a template needs 9p.
  - containerd/kata-9p
  - {stack: containerd/kata-9p, settings: {template: true}}
baseline: containerd/runc
repetitions: auto
budget: 20min
placement: auto
warmup: 0
workloads:
  - name: lifecycle
    warmup: 1
  - name: footprint
    params: {count: 2, settle: 0.5}
  - name: redis
    params: {time: 2}
  - name: fio
    storage: disk
    cache: warm
    params: {rw: [randread, randwrite], bs: 4k, size: 64m, runtime: 1}
