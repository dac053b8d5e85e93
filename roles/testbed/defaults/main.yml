---
# Described in meta/argument_specs.yml. testbed_hosts has no default here, because that would
# hide the inventory's value from each play's `hosts`.
testbed_suite: standard
testbed_stacks: []
testbed_pins: auto
testbed_storage: {}
testbed_seed: null
testbed_labels: null
testbed_results_dir: results
testbed_cache_dir: ~/.cache/runtime-testbed
testbed_debian_mirror: http://deb.debian.org/debian
testbed_run: null
testbed_components: {}
testbed_variants: {}
testbed_download_mirror: null
testbed_debian_snapshot: null
testbed_bundle: null
testbed_kvm: false
testbed_cgroups: keep
testbed_tuning: {}
testbed_allow_reboot: false
testbed_optional_images: []
testbed_y_cruncher: null
testbed_address: null
testbed_scale: null
testbed_budget: null
testbed_experiments: null
testbed_stand_ins: false
testbed_near_versions: false
testbed_reproduce: null
testbed_reproduce_consent: null
testbed_lock: null
testbed_lock_consent: null
testbed_resume: null
testbed_reconnect_timeout: 300
testbed_strict: false
