---
# `make variables` writes the role's README.md and defaults from this file.
argument_specs:
  main:
    short_description: Set up folders, whole disks and a tmpfs for file benchmarks
    description:
      - Sets up every entry of O(testbed_storage), and adds the disks and the tmpfs to C(/etc/fstab).
      - >-
        A disk is formatted only with C(format), and one that holds data also needs the C(wipe) token that the refusal
        prints. A disk that is in use is always refused. All disks are checked before the first is changed.
      - If C(storage_places) is set, the role sets up that resolved storage instead, as release 0.1.0 did.
    options:
      testbed_storage:
        type: dict
        default: {}
        description:
          - >-
            The storage, by name: V(disk), V(nvme), V(microsd), V(tmpfs), or a name of your own with a C(kind).
          - >-
            A folder has C(path). A whole disk has C(serial) or C(id), and may have C(filesystem), C(format) and
            C(wipe). The tmpfs may have C(size). See docs/storage.md.
      testbed_bundle:
        type: path
        description: A bundle to install from, for hosts without a network.
      testbed_cache_dir:
        type: path
        default: ~/.cache/runtime-testbed
        description: Where the control node keeps downloads and images.
    examples: |
      - hosts: all
        become: true
        vars:
          testbed_storage:
            tmpfs: {size: 2g}
            fast: {kind: nvme, serial: "S0000000000001", format: true}
            roomy: {kind: nvme, serial: "S0000000000002", format: true, filesystem: xfs}
        roles: [testbed.runtimes.storage]
