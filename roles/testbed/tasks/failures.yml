---
- name: Record what could not be provisioned
  ansible.builtin.set_fact:
    __testbed_unavailable: "{{ __runtimes_unavailable | default({}) | combine(__image_unavailable | default({})) }}"
    __testbed_failed_steps: >-
      {{ ((__downloads_unavailable | default({})).values() | list
          + __runtimes_components.failed_steps | default([])
          + __image_failed_steps | default([])) | unique }}
