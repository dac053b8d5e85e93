---
# Whether preflight has found a run to pick up. Then nothing is planned, provisioned or started.
__testbed_picked_up: "{{ __testbed_found.run | default(none) is not none }}"
