---
- name: Set up KVM and virtio-fs
  tags: [kvm]
  block:
    - name: Check the variables, and plan the host
      ansible.builtin.include_role:
        name: testbed.runtimes.testbed
        tasks_from: alone
      vars:
        __testbed_role: kvm
      when: __testbed_shared_plan is undefined

    # First, so that a wrong digest stops before anything changes.
    - name: Install virtiofsd
      ansible.builtin.include_role:
        name: testbed.runtimes.testbed
        tasks_from: packages
      vars:
        __testbed_packages_for: kvm
      when: kvm_virtiofs | bool

    - name: Load the kernel modules
      ansible.builtin.import_tasks: modules.yml
