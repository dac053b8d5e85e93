---
description: Wang and Li (2018), Kata against gVisor. Its network tests need a second host named `client`.
# gvisor-legacy and kata-9p use the defaults from the time of the study.
stacks: [docker/runc, native, docker/gvisor-legacy, docker/kata-9p, docker/kata-block, docker/kata-template, containerd/kata-9p]
baseline: docker/runc
repetitions: 5
warmup: 0
resources: {memory: 8g}
stand_ins:
  client: {client: host}
workloads:
  - name: host-syscalls
    experiment: syscalls
    stacks: &secure [docker/gvisor-legacy, docker/kata-9p]
    repetitions: 3
    params: {under: [redis, nginx]}
    published: &unstated {repetitions: ~}
  - name: host-syscalls
    experiment: syscalls-packages
    stacks: *secure
    repetitions: 3
    params: {under: command, argv: dpkg --verify bash}
    published: {argv: apt-get, repetitions: ~}
  - name: footprint
    experiment: footprint
    stacks: [docker/runc, docker/gvisor-legacy, docker/kata-template]
    resources: {memory: 512m}
    params: {count: 20}
    published: *unstated
  - name: lifecycle
    experiment: boot
    stacks: [docker/runc, docker/gvisor-legacy, docker/kata-9p, docker/kata-template, containerd/kata-9p]
    published: *unstated
  - name: sysbench-cpu
    experiment: cpu
    stacks: &four [docker/runc, native, docker/gvisor-legacy, docker/kata-9p]
    params: {events: 10000}
    published: {events: ~}
  - name: sysbench-memory
    experiment: memory
    stacks: *four
    params: {operation: write, access: [random, sequential]}
  - name: fio
    experiment: fio
    stacks: &files [docker/runc, native, docker/gvisor-legacy, docker/kata-9p, docker/kata-block]
    storage: own
    params: {rw: [randread, randwrite], bs: 128k, direct: true, size: 1g}
    published: {size: ~, storage: ~, repetitions: ~}
  - &dd
    name: dd
    experiment: dd
    stacks: *files
    storage: own
    repetitions: 3
    params: {rw: write, bs: 4k, count: 25000000, fsync: false}
    published: {storage: ~, repetitions: ~}
  - <<: *dd
    params: {rw: write, bs: 128k, count: 780000, fsync: false}
  - name: iperf
    experiment: network
    stacks: *four
    params: {client: client}
    published: *unstated
  - name: nginx
    experiment: nginx
    stacks: &three [docker/runc, docker/gvisor-legacy, docker/kata-9p]
    params: {client: client, requests: 50000, concurrency: 100, page_size: 612}
    published: *unstated
  - name: redis
    experiment: redis
    stacks: *three
    params: {client: client, test: [set, get]}
    published: {test: ~, repetitions: ~}
  - name: resnet
    experiment: tensorflow
    stacks: *three
    repetitions: 3
    params: {batch_size: 32, batches: 100}
    published: *unstated

study:
  reference: >-
    X. Wang, F. Li. Kata Containers and gVisor: a Quantitative Comparison. Slides of a talk; undated,
    of 2018 by their content.
  names:
    runc: docker/runc
    host: native
    gVisor: docker/gvisor-legacy
    Kata: docker/kata-9p
    Kata with a block device: docker/kata-block
    Kata from a template: docker/kata-template
    Kata with shim v2: containerd/kata-9p
  setups:
    - arch: x86_64
      cpu: E3-1578L
      cpus: 4
      memory: 32g
      storage: SSDs
      versions: {"python:tensorflow_cpu": "1.10"}
  differences:
    - {what: host of the disk tests, published: "a second one, with two E5-2650 v4 and 256 GB", here: the same host}
    - {what: image for boot and footprint, published: busybox, here: one of Debian 13}
    - {what: Kata's shim, published: v2 in one variant only, here: v2 in all}
    - {what: gVisor's host system calls, published: counted in its code, here: traced}

  figures:
    - title: Distinct system calls to the host (for Kata, those of QEMU; gVisor's code has about 70)
      of: {experiment: syscalls}
      columns: Kata
      rows:
        - {label: under a package tool, of: {experiment: syscalls-packages, metric: distinct_vmm}, values: 53}
        - {label: under redis, of: {under: redis, metric: distinct_vmm}, values: 35}
        - {label: under nginx, of: {under: nginx, metric: distinct_vmm}, values: 36}
    - title: Memory footprint
      of: {experiment: footprint}
      unit: KB
      scale: 1024
      columns: [runc, gVisor, Kata from a template]
      chart: bars
      rows: [{label: one container, of: {metric: single}}, {label: the mean of many, of: {metric: mean}}]
    - title: Boot time
      columns: [runc, gVisor, Kata, Kata from a template, Kata with shim v2]
      chart: bars
      rows: [{label: to the first output, unit: s, of: &boot {experiment: boot, metric: first_output}}]
    - title: CPU and memory
      columns: [host, runc, Kata, gVisor]
      <<: &mebibytes {unit: MiB/s, scale: 1048576}
      chart: bars
      rows:
        - {label: CPU, unit: s, scale: 1, of: {experiment: cpu, metric: time}}
        - {label: random memory write, of: &random {experiment: memory, metric: bandwidth, access: random}}
        - {label: sequential memory write, of: &sequential {<<: *random, access: sequential}}
    - title: File I/O
      of: {metric: bandwidth}
      <<: *mebibytes
      columns: [host, runc, Kata, Kata with a block device, gVisor]
      chart: bars
      rows:
        - {label: "fio, direct random read", of: {experiment: fio, rw: randread}}
        - {label: "fio, direct random write", of: {experiment: fio, rw: randwrite}}
        - {label: "dd, 4 KB", of: {experiment: dd, bs: 4k}}
        - {label: "dd, 128 KB", of: {experiment: dd, bs: 128k}}
    - title: Network and applications
      columns: [runc, Kata, gVisor]
      unit: 1/s
      chart: bars
      rows:
        - {label: network, unit: Gbit/s, scale: 1000000000, of: {experiment: network, metric: bandwidth}}
        - {label: "nginx, requests", of: &nginx {experiment: nginx, metric: rate}, values: [14473.73, 14541.18, 309.91]}
        - {label: "nginx, time per request", unit: ms, scale: 0.001, of: {<<: *nginx, metric: latency_mean}, values: [6.909, 6.877, 322.677]}
        - {label: "redis, SET", of: {experiment: redis, metric: rate, test: set}}
        - {label: "redis, GET", of: {experiment: redis, metric: rate, test: get}}
        - {label: "TensorFlow, images", of: {experiment: tensorflow, metric: rate}}

  claims:
    - id: cpu-negligible
      says: Neither Kata nor gVisor costs CPU time to speak of.
      place: slide "CPU/Memory Performance"
      of: {experiment: cpu, metric: time}
      each: {stack: [Kata, gVisor]}
      alike: [host, each]
      within: 5%
    - &overhead
      id: memory-random.kata
      says: Against the host, Kata and gVisor lose 2.5% and 5.5% of random memory writes, and 8% and 13% of sequential ones.
      place: slide "CPU/Memory Performance"
      of: *random
      ratio: [Kata, host]
      is: 0.975
      within: 2%
    - {<<: *overhead, id: memory-random.gvisor, ratio: [gVisor, host], is: 0.945, within: 5%}
    - {<<: *overhead, id: memory-sequential.kata, of: *sequential, is: 0.92, within: 5%}
    - {<<: *overhead, id: memory-sequential.gvisor, of: *sequential, ratio: [gVisor, host], is: 0.87, within: 5%}
    - id: gvisor-boots-faster
      says: gVisor boots faster than Kata.
      place: slide "Boot time"
      of: *boot
      each: {stack: [Kata, Kata from a template, Kata with shim v2]}
      order: [each, gVisor]
    - id: gvisor-smaller
      says: gVisor takes less memory than Kata.
      place: slide "Syscall Coverage & Memory Footprint"
      of: {experiment: footprint}
      each: {metric: [single, mean]}
      order: [Kata from a template, gVisor]
    - id: nginx-kata-as-fast
      says: Kata serves nginx as fast as runc.
      place: &slide 'slide "Real-life case: Nginx"'
      of: *nginx
      alike: [runc, Kata]
      within: 10%
    - id: nginx-gvisor-far-slower
      says: gVisor serves nginx far slower.
      place: *slide
      of: *nginx
      bound: [gVisor, runc]
      at_most: 0.5
    - id: gvisor-fails-fio
      says: gVisor does not complete fio.
      place: slide "IO performance (1)"
      of: {experiment: fio, metric: completed}
      bound: [gVisor, runc]
      at_most: 0.5
    - &incomplete
      id: gvisor-fails-mysql
      says: gVisor does not complete a test of MySQL, nor a git clone.
      place: slide "Benchmarks & Setup"
      untestable: the talk does not say what it ran, and the image has neither program; add a workload of your own
    - {<<: *incomplete, id: gvisor-fails-git-clone}
