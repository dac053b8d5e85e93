---
# `make variables` writes this from meta/argument_specs.yml.
testbed_storage: {}
testbed_bundle: null
testbed_cache_dir: ~/.cache/runtime-testbed
