---
- name: The downloads are in the control node's cache, with their pinned digests
  testbed.runtimes.supply:
    settings: "{{ downloads_settings }}"
    plan: "{{ downloads_plan }}"
  register: __downloads_supplied
