---
- name: Install the engines and runtimes
  testbed.runtimes.components:
    components: "{{ runtimes_components | rejectattr('name', 'in', runtimes_unavailable | default({})) }}"
    tools: "{{ runtimes_tools }}"
    packages: "{{ runtimes_packages }}"
  register: __runtimes_components

- name: Record the components that could not be installed
  ansible.builtin.set_fact:
    __runtimes_unavailable: "{{ runtimes_unavailable | default({}) | combine(__runtimes_components.unavailable) }}"

- name: Register the runtimes with Docker
  testbed.runtimes.docker_runtimes:
    runtimes: "{{ runtimes_docker }}"
    own: "{{ runtimes_own_docker }}"
  register: __runtimes_docker
  when: runtimes_docker | length > 0 and 'docker' not in __runtimes_unavailable

- name: Configure and start the testbed's own containerd and CRI-O
  testbed.runtimes.daemons:
    daemons: "{{ runtimes_daemons }}"
    unavailable: "{{ __runtimes_unavailable }}"
  register: __runtimes_daemons
  when: runtimes_daemons | length > 0

- name: Record the unavailable components, so that their stacks are skipped
  ansible.builtin.set_fact:
    __runtimes_unavailable: >-
      {{ __runtimes_unavailable | combine([__runtimes_docker, __runtimes_daemons] | map(attribute='unavailable', default={})) }}
