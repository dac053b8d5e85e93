---
# `make variables` writes the role's README.md and defaults from this file.
argument_specs:
  main:
    short_description: Remove everything that the testbed added to a host
    description:
      - >-
        Undoes each change in the host's ledger, and nothing else. It unmounts the disks that the testbed formatted,
        and does not erase them. See docs/operating.md.
    options:
      testbed_allow_reboot:
        type: bool
        default: false
        description: Allow a reboot if a change needs one. Otherwise the role lists those changes.
    examples: |
      - hosts: all
        become: true
        vars:
          testbed_allow_reboot: true
        roles: [testbed.runtimes.reset]
