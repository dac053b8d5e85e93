---
# `make variables` writes this from meta/argument_specs.yml.
testbed_allow_reboot: false
