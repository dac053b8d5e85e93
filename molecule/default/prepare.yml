---
- name: Give the host an operator's own settings
  hosts: all
  gather_facts: false
  become: true
  tasks:
    - name: The engines have configuration folders
      ansible.builtin.file:
        path: "{{ item }}"
        state: directory
        mode: "0755"
      loop: [/etc/docker, /etc/containers]

    - name: Docker has a default runtime of the operator's
      ansible.builtin.copy:
        content: '{"default-runtime": "mine", "runtimes": {"mine": {"path": "runc"}}, "labels": ["owner=lab"]}'
        dest: /etc/docker/daemon.json
        mode: "0600"

    - name: So has Podman
      ansible.builtin.copy:
        content: "[engine]\nruntime = \"runc\"\n"
        dest: /etc/containers/containers.conf
        mode: "0644"

    - name: The time is noted
      ansible.builtin.copy:
        content: ""
        dest: /run/prepared
        mode: "0644"
