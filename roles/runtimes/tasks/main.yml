---
- name: Install the engines and runtimes
  tags: [runtimes]
  block:
    - name: Install the stacks
      ansible.builtin.include_tasks: stacks.yml
      when: runtimes_components is undefined

    - name: Install the components that the caller has resolved
      ansible.builtin.include_tasks: install.yml
      when: runtimes_components is defined
