---
# `make variables` writes the role's README.md and defaults from this file.
argument_specs:
  main:
    short_description: Install container engines and runtimes at pinned versions
    description:
      - >-
        Installs what each stack of O(testbed_stacks) needs, and registers the runtimes with their engines. It also
        loads KVM if a stack needs that. It needs no suite, and builds no workload image.
      - >-
        Runtimes are unpacked side by side under C(/opt/testbed). An engine that the host already has is never
        replaced. A wrong digest stops the role before any change.
      - >-
        It also installs the command C(testbed-run), and ends with a smoke container under each Podman and Docker
        stack. See docs/using-a-host.md.
      - If C(runtimes_components) is set, the role installs those resolved components instead, as release 0.1.0 did.
    options:
      testbed_stacks:
        type: list
        elements: str
        default: []
        description: >-
          The stacks to install, each an engine and a variant, such as V(podman/crun) or V(docker/gvisor). See
          docs/stacks.md.
      testbed_pins:
        type: str
        default: auto
        description: >-
          The pin set. V(auto) uses the set for the host's release, or else V(distribution). See docs/pins.md.
      testbed_components:
        type: dict
        default: {}
        description: Your own pins, by component. They override the pin set.
      testbed_variants:
        type: dict
        default: {}
        description: Your own variants, by name.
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
      testbed_lock:
        type: path
        description: A lock file, whose exact revisions replace the pins. See docs/locks.md.
      testbed_lock_consent:
        type: str
        description: The confirmation token that O(testbed_lock) prints if the lock names programs that your own setup does not have.
      testbed_strict:
        type: bool
        default: false
        description: Fail if the host cannot have one of the stacks. Otherwise that stack is skipped, with the reason.
    examples: |
      - hosts: all
        become: true
        vars:
          testbed_stacks: [podman/crun, docker/gvisor]
        roles: [testbed.runtimes.runtimes]
