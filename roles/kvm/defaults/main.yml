---
# `make variables` writes this from meta/argument_specs.yml.
kvm_virtiofs: true
testbed_pins: auto
testbed_components: {}
testbed_cache_dir: ~/.cache/runtime-testbed
testbed_download_mirror: null
testbed_bundle: null
testbed_strict: false
