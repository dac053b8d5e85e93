---
- name: The testbed has its own folder
  ansible.builtin.file:
    path: "{{ storage_state_dir }}"
    state: directory
    owner: root
    mode: "0755"

- name: Each storage has a folder for the workloads' files
  ansible.builtin.file:
    path: "{{ item }}"
    state: directory
    follow: false
    owner: root
    mode: "0700"
  loop: "{{ storage_folders }}"

# Not in fstab: a reboot removes it, and the next provisioning brings it back.
- name: The tmpfs is mounted
  ansible.posix.mount:
    path: "{{ item.folder }}"
    src: "{{ item.source }}"
    fstype: tmpfs
    opts: size={{ item.free }},mode=0700,nosuid,nodev
    state: ephemeral
  loop: "{{ storage_tmpfs }}"
  loop_control:
    label: "{{ item.folder }}"
