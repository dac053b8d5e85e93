---
# Without gVisor: the machine boots with cgroups v1, for which Debian 13 has no cpuset controller.
stacks: [podman/runc, docker/crun, native]
repetitions: 1
warmup: 0
workloads:
  - name: fio
    storage: [own, tmpfs]
    params: {rw: randread, size: 8m, runtime: 5}
