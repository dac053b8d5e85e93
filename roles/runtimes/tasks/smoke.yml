---
- name: Record the stacks whose engine lacks the tiny image
  ansible.builtin.set_fact:
    __runtimes_unavailable: "{{ __runtimes_unavailable | combine(__runtimes_by_hand.unavailable) }}"
    __runtimes_smoke_settled: []
    __runtimes_smoke_news: "{{ __runtimes_by_hand is changed }}"

- name: Read Podman's facts
  containers.podman.podman_system_info:
  register: __runtimes_podman_facts
  when: __runtimes_by_hand.smoke_tests | selectattr('driver', 'eq', 'podman') | length > 0

- name: Read Docker's facts
  community.docker.docker_host_info:
    docker_host: "{{ __docker_hosts | first }}"
  vars:
    __docker_hosts: "{{ __runtimes_by_hand.smoke_tests | selectattr('driver', 'eq', 'docker') | map(attribute='docker_host') }}"
  register: __runtimes_docker_facts
  when: __docker_hosts | length > 0
  # A daemon that does not answer fails its smoke containers, which breaks only its own stacks.
  failed_when: false

- name: Start a smoke container under each runtime
  ansible.builtin.include_tasks: smoke_container.yml
  loop: "{{ __runtimes_by_hand.smoke_tests }}"
  loop_control:
    loop_var: __smoke
    label: "{{ __smoke.stack }}"

- name: List the stacks that run
  ansible.builtin.command: /usr/local/bin/testbed-run --list --usable
  register: __runtimes_listing
  changed_when: false
  when: __runtimes_smoke_news

- name: Show how to use the stacks on the host
  testbed.runtimes.host_usage:
    listing: "{{ __runtimes_listing.stdout }}"
    podman: "{{ __runtimes_podman_facts.podman_system_info | default(none) }}"
    docker: "{{ __runtimes_docker_facts.host_info | default(none) }}"
  when: __runtimes_smoke_news
