---
- name: Set up a Raspberry Pi
  tags: [raspberry_pi]
  block:
    - name: Check the variables, and plan the host
      ansible.builtin.include_role:
        name: testbed.runtimes.testbed
        tasks_from: alone
      vars:
        __testbed_role: raspberry_pi
      when: __testbed_shared_plan is undefined

    - name: Set up the board
      ansible.builtin.include_tasks: board.yml
      when: __testbed_survey.survey.hardware.raspberry_pi
