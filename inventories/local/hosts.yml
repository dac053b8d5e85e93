---
# The control node itself. This installs packages on it, so it needs root or sudo (-K).
# Without systemd, Docker's stacks are skipped.
all:
  hosts:
    local:
      ansible_connection: local
      ansible_python_interpreter: "{{ ansible_playbook_python }}"
  vars:
    testbed_suite: quick
