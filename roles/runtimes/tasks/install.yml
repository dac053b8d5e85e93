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

- name: Register the runtimes with the system's Docker
  testbed.runtimes.docker_runtimes:
    runtimes: "{{ runtimes_docker | dict2items(key_name='name', value_name='entry') }}"
  register: __runtimes_docker
  when: runtimes_docker | length > 0 and 'docker' not in __runtimes_unavailable

- name: Configure and start the testbed's own containerd, CRI-O and Docker
  ansible.builtin.include_tasks: daemons.yml
  when: runtimes_daemons | length > 0

- name: Record the unavailable components, so that their stacks are skipped
  ansible.builtin.set_fact:
    __runtimes_unavailable: >-
      {{ __runtimes_unavailable | combine([__runtimes_docker, __runtimes_started | default({})]
                                          | map(attribute='unavailable', default={})) }}
