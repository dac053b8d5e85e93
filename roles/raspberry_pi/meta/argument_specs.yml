---
# `make variables` writes the role's README.md and defaults from this file.
argument_specs:
  main:
    short_description: Turn on the memory cgroup of a Raspberry Pi, and install vcgencmd
    description:
      - >-
        Adds C(cgroup_enable=memory) to C(cmdline.txt), and keeps a copy of the old file. gVisor and memory limits
        need that option, which takes effect after a reboot. List this role before the role C(runtimes).
      - >-
        It installs C(vcgencmd) if that is missing and apt offers it. On any other machine it changes nothing. See
        docs/machines.md.
    options:
      testbed_allow_reboot:
        type: bool
        default: false
        description: Allow a reboot if a change needs one. Otherwise the role lists those changes.
      testbed_cgroups:
        type: str
        choices: [keep, v1, v2]
        default: keep
        description: The cgroup mode to boot with.
    examples: |
      - hosts: all
        become: true
        vars:
          testbed_allow_reboot: true
        roles: [testbed.runtimes.raspberry_pi]
