---
# Described in meta/argument_specs.yml.
testbed_suite: standard
testbed_pins: auto
testbed_storage: {}
testbed_seed: null
testbed_results_dir: results
testbed_cache_dir: ~/.cache/runtime-testbed
testbed_debian_mirror: http://deb.debian.org/debian
testbed_run: null
