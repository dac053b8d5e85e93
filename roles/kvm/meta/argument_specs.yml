---
# `make variables` writes the role's README.md and defaults from this file.
argument_specs:
  main:
    short_description: Load KVM, and install virtiofsd
    description:
      - >-
        Loads the modules for KVM, C(vhost_vsock) and C(vhost_net), now and at every boot, and gives their devices to
        the group C(kvm). It then runs a small test guest, and warns if that fails.
      - >-
        In a container it loads nothing, because the kernel belongs to the container's host. It never reboots. See
        docs/machines.md.
    options:
      kvm_virtiofs:
        type: bool
        default: true
        description: Install virtiofsd, which shares folders with guests.
      testbed_pins:
        type: str
        default: auto
        description: >-
          The pin set. V(auto) uses the set for the host's release, or else V(distribution). See docs/pins.md.
      testbed_components:
        type: dict
        default: {}
        description: Your own pins, by component. They override the pin set.
      testbed_cache_dir:
        type: path
        default: ~/.cache/runtime-testbed
        description: Where the control node keeps downloads and images.
      testbed_download_mirror:
        type: str
        description: A server that replaces the download hosts. C(https://HOST/PATH) becomes C(MIRROR/HOST/PATH).
      testbed_bundle:
        type: path
        description: A bundle to install from, for hosts without a network.
      testbed_strict:
        type: bool
        default: false
        description: Fail before any change if the survey finds that the host cannot use KVM.
    examples: |
      - hosts: all
        become: true
        vars:
          testbed_strict: true
        roles: [testbed.runtimes.kvm]
