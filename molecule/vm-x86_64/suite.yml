---
stacks: [podman/runc, podman/gvisor, docker/crun, native]
repetitions: 1
warmup: 0
workloads:
  - name: fio
    storage: [own, tmpfs]
    params: {rw: randread, size: 8m, runtime: 1}
