---
stacks: [native, docker/runc]
repetitions: 5
warmup: 1
workloads:
  - name: command
    params: {argv: sleep 1}
