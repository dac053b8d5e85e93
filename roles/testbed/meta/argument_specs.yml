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
        description: A host's `nvme`, `microsd` or `disk`, and the `size` of its `tmpfs`.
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
        description: Where the control node keeps downloads and workload images.
      testbed_debian_mirror:
        type: raw
        default: http://deb.debian.org/debian
        description: The mirror from which a host builds the workload image.
      testbed_run:
        type: raw
        description: The run that playbooks/collect.yml fetches. Unset, it is the latest.
      testbed_components:
        type: raw
        default: {}
        description: Pins of the inventory's own, which replace or add to those of the pin set.
      testbed_variants:
        type: raw
        default: {}
        description: Variants of the inventory's own.
      testbed_download_mirror:
        type: raw
        description: A URL under which the download hosts are mirrored, as MIRROR/HOST/PATH.
      testbed_debian_snapshot:
        type: raw
        description: The time of the Debian snapshot from which the workload image is built.
      testbed_bundle:
        type: raw
        description: The bundle that playbooks/bundle.yml writes, and from which the others provision.
      testbed_kvm:
        type: raw
        default: false
        description: Set up KVM and virtiofsd even if no stack of the suite needs them.
      testbed_cgroups:
        type: raw
        default: keep
        description: The cgroup mode to boot with, `v1` or `v2`.
      testbed_tuning:
        type: raw
        default: {}
        description: Settings for the length of a run.
      testbed_allow_reboot:
        type: raw
        default: false
        description: Consent to reboot the host where a change needs it.
      testbed_optional_images:
        type: raw
        default: []
        description: The optional images that may be built, such as `resnet`.
      testbed_y_cruncher:
        type: raw
        description: The archive of y-cruncher's static release, on the control node.
      testbed_address:
        type: raw
        description: The IPv4 address at which the other hosts of a run reach this one.
      testbed_scale:
        type: raw
        description: A factor, such as 0.05, that shrinks sizes, times and repetitions for a trial.
      testbed_stand_ins:
        type: raw
        default: false
        description: Consent to the suite's stand-ins. `true` uses those that a host needs, and a list those that it names.
      testbed_near_versions:
        type: raw
        default: false
        description: Consent to a near version, where a study's own cannot be had.
      testbed_reproduce:
        type: raw
        description: A run folder whose pins, suite and seed are used, and with which the new run is compared.
      testbed_reproduce_consent:
        type: raw
        description: The word that `testbed_reproduce` prints under all that it would download and run.
