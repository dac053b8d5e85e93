---
description: A user's own suite, with cells that are measured, skipped and failed.
format: 1
stacks: [podman/runc, podman/gvisor, docker/runc, containerd-cri/runc, podman/mine, rkt, native]
baseline: podman/runc
seed: 7
margin: 10%
control: false
repetitions: 3
warmup: 0
workloads:
  - name: lifecycle
    stacks: [podman/runc, docker/runc, containerd-cri/runc, podman/mine, rkt]
  - name: sysbench-cpu
    experiment: cpu
    published: {time: 10}
    stacks: [podman/runc, podman/gvisor, native]
    resources: {memory: 256m}
    warmup: 1
    params: {time: 1}
  - name: fio
    stacks: [podman/runc, native]
    storage: [tmpfs, nvme]
    cache: warm
    params: {rw: randread, bs: 4k, size: 8m, runtime: 1}
  - name: command
    stacks: [podman/runc, native]
    repetitions: 1
    timeout: 1min
    params: {argv: "false"}
  - name: answer
    stacks: [podman/runc, native]
    command: "echo speed: {value}"
    params: {value: 42}
    metrics:
      speed: {pattern: 'speed: (\d+)', unit: 1/s, better: higher, scale: 1000}
study:
  reference: A study that is made up for the tests, as are its figures.
  names: {runc: podman/runc, gVisor: podman/gvisor, bare: native}
  absent: {Nabla: it runs only images of its own}
  setups: [{arch: x86_64, cpus: 8, kernel: "5.15", versions: {runsc: "20230306.0"}}]
  differences: [{what: the host, published: a server, here: a container}]
  figures:
    - title: Table 1
      of: {experiment: cpu, metric: rate}
      unit: 1/s
      scale: 1
      columns: [runc, gVisor]
      rows: [{label: events, values: [1000, 900]}]
  claims:
    - id: gvisor-slower
      says: gVisor computes less than runc.
      place: section 1
      of: {experiment: cpu, metric: rate}
      order: [runc, gVisor]
    - id: runc-free
      says: runc computes as much as the bare host.
      place: section 1
      of: {experiment: cpu, metric: rate}
      alike: [bare, runc]
      within: 50%
    - id: secure
      says: gVisor is more secure.
      place: section 2
      untestable: nothing here measures security
