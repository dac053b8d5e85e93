---
description: Debab and Hidouci (2020), eight container engines.
# gvisor-legacy and kata-9p use the defaults from the time of the study.
stacks: [docker/runc, podman/runc, rkt, docker/gvisor-legacy, docker/kata-9p, firecracker]
baseline: docker/runc
repetitions: 5
warmup: 0
stand_ins:
  y-cruncher: {program: stand-in}
workloads:
  - name: pi
    experiment: pi
    repetitions: 10
    resources: {memory: 6g}
    params: {program: y-cruncher, digits: 500m}
    published: {digits: 500000, resources.memory: ~}
  - name: bonnie
    experiment: bonnie
    storage: rootfs
    params: {size: 2g, ram: 1g, per_char: true}
    published: {storage: ~, repetitions: ~}
  - name: pi-io
    experiment: pi-io
    storage: rootfs
    repetitions: 3
    resources: {memory: 6g}
    params: {memory: 2g, min_io: 256k}
    published: {storage: ~, repetitions: ~, resources.memory: ~}
  - name: stream
    experiment: stream
    resources: {memory: 6g}
    published: {repetitions: ~, resources.memory: ~}
  - name: netperf
    experiment: netperf
    repetitions: 15
    params: {client: sandbox, test: [TCP_STREAM, UDP_STREAM, TCP_RR, UDP_RR], time: 10}

study:
  reference: >-
    R. Debab, W. K. Hidouci. Containers Runtimes War: A Comparative Study. Future Technologies
    Conference 2020, pp. 135-161.
  names:
    Docker 18: docker/runc
    Podman: podman/runc
    rkt: rkt
    gVisor: docker/gvisor-legacy
    Kata: docker/kata-9p
    Firecracker: firecracker
  absent:
    Docker 20: this is the same Docker on another host, with Ubuntu 20.04; run the suite on one, and use `testbed compare`
    WSL2: this is another host, and no stack; run the suite on one, and use `testbed compare`
  setups:
    - arch: x86_64
      cpus: 2
      memory: 8g
      virtual: true
      board: Azure D2_v3
      storage: a standard HDD of Azure
      system: Ubuntu 18.04
      versions: {podman: "1.6.2", rkt: "1.29.0", docker: "19.03.8", runc: 1.0.0-rc10, firecracker: "0.18.1", kata-9p: 1.11.0-rc0}
  differences:
    - {what: STREAM, published: the original, here: the testbed's variant}
    - {what: Docker's containerd, published: 1.3.3, here: the one that comes with the pinned Docker}
    - {what: Firecracker, published: with containerd 1.3.3 and runc inside, here: the workload alone in its guest}
    - {what: network, published: each engine's own, here: one bridge for all}
    - {what: y-cruncher's file, published: 16 GB, here: y-cruncher's choice for the memory}

  figures:
    - title: Table 6, digits of pi
      doubt: 500,000 digits cannot take 4.6 minutes. 500 million would, so the suite computes those.
      columns: &engines [Docker 18, Docker 20, Podman, rkt, gVisor, Kata, Firecracker, WSL2]
      chart: bars
      rows:
        - label: computation
          unit: min
          scale: 60
          of: &pi {experiment: pi, metric: time}
          values: [5.074, 4.6833, 4.6532, 4.82, 5.0237, 5.0001, 5.1726, 5.5852]
    - title: Table 7, the use of both cores
      doubt: An efficiency cannot be 108.7%.
      columns: *engines
      rows:
        - label: multi-core efficiency
          unit: "%"
          of: {experiment: pi, metric: efficiency}
          values: [96.458, 108.739, 99.043, 99.018, ~, 98.878, 98.094, 97.969]
    - title: Table 8, bonnie++ by block
      of: {experiment: bonnie}
      <<: &megabytes {unit: MB/s, scale: 1000000, columns: *engines}
      chart: bars
      rows:
        - {label: write, of: {metric: put_block}, values: [24, 24, 24, 24, 368, 21, 73.5, 25]}
        - {label: read, of: {metric: get_block}, values: [3913, 3612, 2898, 3598, 545, 97, 347.5, 2670]}
    - title: Table 8, bonnie++ by character
      doubt: These columns are headed MB/s and look like KB/s, and are read as that.
      of: {experiment: bonnie}
      unit: KB/s
      scale: 1024
      columns: *engines
      rows:
        - {label: write, of: {metric: put_char}, values: [447, 446, 418, 425, 74, 19, 1.2, 385]}
        - {label: read, of: {metric: get_char}, values: [1303, 1231, 1055, 1158, 78, 23, 1.7, 1043]}
    - title: Table 10, y-cruncher's I/O test
      doubt: The table's caption says Bonnie, and it holds y-cruncher's figures.
      of: {experiment: pi-io}
      <<: *megabytes
      chart: bars
      rows:
        - {label: sequential write, of: {metric: write}, values: [25.8, 25.8, 25.8, 25.8, 17, 15.3, 17.8, 12.7]}
        - {label: sequential read, of: {metric: read}, values: [51.5, 51.6, 51.6, 51.6, 51.6, 20.2, 36.1, 51.6]}
        - {label: strided write, of: {metric: strided_write}, values: [25.7, 25.8, 25.8, 25.8, 14, 22.5, 19.9, 10.1]}
        - {label: strided read, of: {metric: strided_read}, values: [51.5, 51.6, 51.6, 51.6, 234, 19.3, 34.3, 51.3]}
        - {label: streaming, of: {metric: streaming}, values: [38.6, 38.7, 38.7, 38.7, 50, 52.5, 26.9, 71.4]}
    - title: Table 11, STREAM
      of: {experiment: stream}
      <<: *megabytes
      chart: bars
      rows:
        - {label: Copy, of: {metric: copy}, values: [9172.4, 8921.6, 13286.1, 9117.8, 14304.3, 9453.1, 9098.1, 8392.5]}
        - {label: Scale, of: {metric: scale}, values: [11272.4, 11400.8, 7806.2, 11193.2, 8125.2, 12403.9, 10332.9, 10705.3]}
        - {label: Add, of: {metric: add}, values: [12270.4, 12095.2, 8395.2, 12108, 8760.4, 12796.3, 11719.8, 11127.4]}
        - {label: Triad, of: {metric: triad}, values: [12206.3, 12116.8, 8332.1, 12114.7, 8890.7, 12701.9, 11707.4, 11405]}
    - title: Table 12, netperf
      doubt: >-
        The table is headed MB/s and ms, and looks like Mbit/s and microseconds. Its request-response
        columns look like results of streams, and the text's ranking for TCP streams contradicts it.
      of: {experiment: netperf}
      unit: Mbit/s
      scale: 1000000
      columns: *engines
      rows:
        - label: TCP stream
          of: {test: TCP_STREAM, metric: bandwidth}
          values: [12675.93, 10837.26, 15751.87, 9557.65, 3405.69, 2254.81, 2179.23, 13015.39]
        - label: UDP stream
          of: {test: UDP_STREAM, metric: bandwidth}
          values: [11778.28, 11051.91, 15425.41, 9413.41, 3534.93, 2189.7, 2044.78, 11065.14]
        - label: TCP requests
          <<: &rate {unit: 1/s, scale: 1}
          of: {test: TCP_RR, metric: rate}
          values: [12878.11, 11048.06, 15500.61, 9618, 3514.15, 2104.88, 2119.73, 13469.26]
        - label: UDP requests
          <<: *rate
          of: {test: UDP_RR, metric: rate}
          values: [13151.05, 11109.7, 15638.8, 9376.97, 3557.79, 2277.82, 2066.8, 11186.48]
        - label: TCP latency
          <<: &latency {unit: µs, scale: 0.000001}
          of: {test: TCP_RR, metric: latency_mean}
          values: [15.92, 40.11, 10.53, 20.04, 1130.2, 138.8, 163.95, 72.14]
        - label: UDP latency
          <<: *latency
          of: {test: UDP_RR, metric: latency_mean}
          values: [19.21, 39.39, 9.65, 19.09, 1084.6, 146.16, 169.19, 40.34]

  claims:
    - id: cpu-alike
      says: Every engine but WSL2 computes pi within about 11% of the time of the fastest, Podman.
      place: section 5.1, table 6
      of: *pi
      each: {stack: [Docker 18, Docker 20, rkt, gVisor, Kata, Firecracker]}
      alike: [Podman, each]
      within: 12%
    - id: cpu-wsl2-slowest
      says: WSL2 takes longer than that.
      place: section 5.1, table 6
      of: *pi
      bound: [WSL2, Podman]
      at_least: 1.12
    - id: memory-alike
      says: Memory bandwidth is much the same on every engine.
      place: &memory section 5.3, table 11
      doubt: In the paper's own table Scale spans 7806 to 12404 MB/s, and Podman and gVisor, the lowest there, lead Copy.
      of: {experiment: stream, metric: [copy, scale, add, triad]}
      each: {stack: [Podman, rkt, gVisor, Kata, Firecracker]}
      at_each: metric
      alike: [Docker 18, each]
      within: 15%
    - id: memory-kata-highest
      says: Kata has the most memory bandwidth in Scale, Add and Triad.
      place: *memory
      of: &loops {experiment: stream, metric: [scale, add, triad]}
      each: {stack: [Docker 18, Podman, rkt, gVisor, Firecracker]}
      at_each: metric
      order: [Kata, each]
    - &lowest
      id: memory-podman-below
      says: Podman and gVisor have the least in those three.
      place: *memory
      of: *loops
      each: {stack: [Docker 18, rkt, Firecracker]}
      at_each: metric
      order: [each, Podman]
    - {<<: *lowest, id: memory-gvisor-below, order: [each, gVisor]}
    - &copy
      id: copy-podman-above
      says: Podman and gVisor lead Copy.
      place: *memory
      of: {experiment: stream, metric: copy}
      each: {stack: [Docker 18, rkt, Kata, Firecracker]}
      order: [Podman, each]
    - {<<: *copy, id: copy-gvisor-above, order: [gVisor, each]}
    - &reads
      id: bonnie-docker-reads-faster
      says: Under bonnie++, the native engines read far faster than gVisor, Firecracker and Kata.
      place: section 5.2, table 8
      of: {experiment: bonnie, metric: get_block}
      each: {stack: &secure [gVisor, Firecracker, Kata]}
      bound: [Docker 18, each]
      at_least: 2
    - {<<: *reads, id: bonnie-podman-reads-faster, bound: [Podman, each]}
    - {<<: *reads, id: bonnie-rkt-reads-faster, bound: [rkt, each]}
    - id: bonnie-gvisor-writes
      says: gVisor's block writes look 15 times faster than a native engine's.
      place: section 5.2, table 8
      of: {experiment: bonnie, metric: put_block}
      each: {stack: [Docker 18, Podman]}
      ratio: [gVisor, each]
      is: 15
    - &native
      id: y-cruncher-docker-ahead
      says: In y-cruncher's sequential and strided I/O, the native engines beat Kata and Firecracker.
      place: &io section 5.2, table 10
      of: {experiment: pi-io, metric: [write, read, strided_write, strided_read]}
      each: {stack: [Kata, Firecracker]}
      at_each: metric
      order: [Docker 18, each]
    - {<<: *native, id: y-cruncher-podman-ahead, order: [Podman, each]}
    - {<<: *native, id: y-cruncher-rkt-ahead, order: [rkt, each]}
    - id: y-cruncher-gvisor-ties
      says: There, gVisor's sequential reads tie with the native engines'.
      place: *io
      of: {experiment: pi-io, metric: read}
      alike: [Docker 18, gVisor]
      within: 10%
    - id: y-cruncher-gvisor-strided
      says: There, gVisor wins the strided reads.
      place: *io
      of: {experiment: pi-io, metric: strided_read}
      order: [gVisor, Docker 18]
    - &network
      id: streams-docker-ahead
      says: The native engines lead on the network.
      place: &netperf section 5.4, table 12
      of: &streams {experiment: netperf, metric: bandwidth, test: [TCP_STREAM, UDP_STREAM]}
      each: {stack: *secure}
      at_each: test
      order: [Docker 18, each]
    - {<<: *network, id: requests-docker-ahead, of: &requests {experiment: netperf, metric: rate, test: [TCP_RR, UDP_RR]}}
    - {<<: *network, id: streams-rkt-ahead, order: [rkt, each]}
    - {<<: *network, id: requests-rkt-ahead, of: *requests, order: [rkt, each]}
    - &first
      id: streams-podman-first
      says: Podman is the first on the network.
      place: *netperf
      of: *streams
      each: {stack: [Docker 18, rkt, gVisor, Firecracker, Kata]}
      at_each: test
      order: [Podman, each]
    - {<<: *first, id: requests-podman-first, of: *requests}
    - id: latency-gvisor-worst
      says: gVisor has the worst latency.
      place: *netperf
      of: {<<: *requests, metric: latency_mean}
      each: {stack: [Docker 18, Podman, rkt, Firecracker, Kata]}
      at_each: test
      order: [gVisor, each]
