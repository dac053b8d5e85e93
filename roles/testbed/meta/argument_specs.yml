---
# The values are `raw` because testbed.planning.settings checks them: its errors name the file.
argument_specs:
  main:
    short_description: Check the operator's variables and the suite, before any connection
    options:
      testbed_suite:
        type: raw
        default: standard
        description: The name of a suite under suites/, or the path of a suite file.
      testbed_pins:
        type: raw
        default: auto
        description: The pin set. `auto` takes that of the host's release, or else `distribution`.
      testbed_storage:
        type: raw
        default: {}
        description: The `path` of a host's `nvme`, `microsd` or `disk`, and the `size` of its `tmpfs`.
      testbed_seed:
        type: raw
        description: The seed of the order within blocks. Unset, it is the suite's, or else random.
      testbed_results_dir:
        type: raw
        default: results
        description: Where the control node keeps run folders, relative to the current directory.
      testbed_cache_dir:
        type: raw
        default: ~/.cache/runtime-testbed
        description: Where the control node keeps the workload images.
      testbed_debian_mirror:
        type: raw
        default: http://deb.debian.org/debian
        description: The mirror from which a host builds the workload image.
      testbed_run:
        type: raw
        description: The run that playbooks/collect.yml fetches. Unset, it is the latest.
