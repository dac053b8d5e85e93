---
# Measures the control node itself. Provisioning installs packages, so it needs root or sudo (-K).
# Without systemd, the Docker stacks are skipped.
all:
  hosts:
    local:
      ansible_connection: local
      ansible_python_interpreter: "{{ ansible_playbook_python }}"
  vars:
    testbed_suite: quick
