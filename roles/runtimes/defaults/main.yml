---
# `make variables` writes this from meta/argument_specs.yml.
testbed_stacks: []
testbed_pins: auto
testbed_components: {}
testbed_variants: {}
testbed_cache_dir: ~/.cache/runtime-testbed
testbed_download_mirror: null
testbed_bundle: null
testbed_lock: null
testbed_lock_consent: null
testbed_strict: false
