---
stacks: [native, docker/runc]
repetitions: 5
warmup: 1
workloads:
  - name: command
    # Progress arrives every 5 s, and the run must still be going when a test has seen it.
    params: {argv: sleep 2}
