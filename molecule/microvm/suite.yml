---
stacks: [docker/runc, firecracker, docker/kata, docker/kata-9p]
repetitions: 1
warmup: 0
resources: {cpus: 1, memory: 512m}
timeout: 5min
workloads:
  - name: lifecycle
  - name: fio
    storage: nvme
    params: {rw: randread, size: 8m, runtime: 3}
