---
stacks: [podman/crun, podman/gvisor, native]
repetitions: 1
warmup: 0
# Needs the memory cgroup, which the board has only after its reboot.
resources: {memory: 512m}
timeout: 10min
workloads:
  - name: fio
    storage: [own, tmpfs]
    # Emulated, fio spends some tenths of a second on opening its file, and that counts as lost.
    params: {rw: randread, size: 8m, runtime: 10}
