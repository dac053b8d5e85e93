---
# True if preflight found an existing run to reattach to. In that case nothing is planned,
# provisioned or started.
__testbed_picked_up: "{{ __testbed_found.run | default(none) is not none }}"
__testbed_may_provision: "{{ __provisioning | default(false) or not __measuring | default(false) }}"
