---
# The values are `raw` because testbed.planning.settings checks them: its errors name the file.
# `make variables` makes docs/variables.md of this.
argument_specs:
  main:
    short_description: Check the operator's variables and the suite, before any connection
    options:
      testbed_suite:
        type: raw
        default: standard
        description: A shipped suite by name, or the path of a [suite file](suites.md).
      testbed_seed:
        type: raw
        description: Seeds the order within blocks. Unset, it is the suite's, or else random. It is recorded in `run.json`.
      testbed_scale:
        type: raw
        description: A factor that [shrinks the suite](studies.md#scale-and-stand-ins) for a trial.
      testbed_reproduce:
        type: raw
        description: >-
          [Someone's run folder](studies.md#someone-elses-run), to rebuild and compare with.
      testbed_reproduce_consent:
        type: raw
        description: The word that `testbed_reproduce` prints under what it would download and run.
      testbed_results_dir:
        type: raw
        default: results
        description: Where run folders go, relative to the current directory.
      testbed_cache_dir:
        type: raw
        default: ~/.cache/runtime-testbed
        description: Where the control node keeps downloads and images.
      testbed_run:
        type: raw
        description: The run that the playbooks `collect`, `status` and `stop` are about. Unset, it is the latest.
      testbed_bundle:
        type: raw
        description: A [bundle](pins.md#hosts-without-a-network) to write, or to provision from.
      testbed_debian_snapshot:
        type: raw
        description: The time of the snapshot from which the [image](pins.md#the-workload-image) is built.
      testbed_y_cruncher:
        type: raw
        description: Your archive of [y-cruncher](workloads.md#pi).
      testbed_pins:
        type: raw
        default: auto
        description: The [pin set](pins.md). `auto` takes that of the host's release, or else `distribution`.
      testbed_components:
        type: raw
        default: {}
        description: >-
          [Pins of your own](pins.md#your-own-pins).
      testbed_variants:
        type: raw
        default: {}
        description: >-
          [Variants of your own](stacks.md#your-own-variants).
      testbed_download_mirror:
        type: raw
        description: >-
          Replaces the download hosts: `https://HOST/PATH` becomes `MIRROR/HOST/PATH`.
      testbed_debian_mirror:
        type: raw
        default: http://deb.debian.org/debian
        description: The mirror from which the workload image is built.
      testbed_storage:
        type: raw
        default: {}
        description: The host's [storage](storage.md).
      testbed_optional_images:
        type: raw
        default: []
        description: >-
          Large images to build and use: [`resnet`](workloads.md#resnet).
      testbed_address:
        type: raw
        description: >-
          The IPv4 address at which it meets [a client on a second
          host](workloads.md#network-and-applications). Unset, it is the host's first.
      testbed_stand_ins:
        type: raw
        default: false
        description: >-
          Consent to the suite's [stand-ins](studies.md#scale-and-stand-ins): `true` for those that the host
          needs, or a list.
      testbed_near_versions:
        type: raw
        default: false
        description: Consent to a [near version](studies.md#todays-runtimes-or-the-published-ones).
      testbed_kvm:
        type: raw
        default: false
        description: Set up [KVM](machines.md#kvm) and virtiofsd, even if no stack needs them.
      testbed_cgroups:
        type: raw
        default: keep
        description: >-
          The [cgroup mode](machines.md#cgroups-and-reboots) to boot with: `v1` or `v2`.
      testbed_tuning:
        type: raw
        default: {}
        description: >-
          [Settings](machines.md#tuning) for the length of a run, and `cool_below`, the temperature to which a
          Raspberry Pi cools before a sample.
      testbed_allow_reboot:
        type: raw
        default: false
        description: Consent to reboot the host where a change needs it.
      testbed_resume:
        type: raw
        description: A run to [go on with](operating.md#when-a-run-is-cut-short), by its name or as `latest`.
      testbed_reconnect_timeout:
        type: raw
        default: 300
        description: For how many seconds the control node tries to reach a measuring host again.
      testbed_strict:
        type: raw
        default: false
        description: Exit non-zero if a stack is [broken](results.md#broken-or-skipped), after all else is reported.
