---
# True if preflight found an existing run to reattach to. In that case nothing is planned,
# provisioned or started.
__testbed_picked_up: "{{ __testbed_found.run | default(none) is not none }}"
