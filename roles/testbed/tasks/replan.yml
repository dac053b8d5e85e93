---
- name: Survey and plan the host again
  ansible.builtin.import_tasks: plan.yml
  vars:
    __testbed_replanning: true

- name: Fail if the reboot did not apply the changes
  ansible.builtin.fail:
    msg: >-
      after the reboot the host is still missing {{ __testbed_planned.plan.awaits_reboot | join(' and ') }};
      compare /proc/cmdline with its boot files
  when: __machine_reboot | default({}) is changed and __testbed_planned.plan.awaits_reboot | length > 0

- name: Fetch the downloads of the new plan
  ansible.builtin.include_tasks: downloads.yml
  when: __testbed_shared_plan is defined and __testbed_runtimes_selected is defined
