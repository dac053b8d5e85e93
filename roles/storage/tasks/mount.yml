---
# Not `state: mounted`, which would mount a disk by its UUID, and so perhaps a clone of it.
- name: Add the mounts to /etc/fstab
  ansible.posix.mount:
    path: "{{ fstab_line.path }}"
    src: "{{ fstab_line.src }}"
    fstype: "{{ fstab_line.fstype }}"
    opts: "{{ fstab_line.opts }}"
    state: "{{ fstab_line.state }}"
  loop: "{{ __storage_prepared.fstab }}"
  loop_control:
    loop_var: fstab_line
    label: "{{ fstab_line.path }}"

# Before mounting: systemd unmounts a filesystem whose former line names a disk that is gone.
- name: Have systemd read /etc/fstab again
  ansible.builtin.systemd_service:
    daemon_reload: true
  when: __storage_prepared.reload and not ansible_check_mode

- name: Mount the tmpfs and the checked disks
  ansible.posix.mount:
    path: "{{ new_mount.path }}"
    src: "{{ new_mount.src }}"
    fstype: "{{ new_mount.fstype }}"
    opts: "{{ new_mount.opts }}"
    state: "{{ new_mount.state }}"
  loop: "{{ __storage_prepared.mounts }}"
  loop_control:
    loop_var: new_mount
    label: "{{ new_mount.path }}"

- name: Check the mounts, and make the testbed's folder on each disk
  testbed.runtimes.storage:
    storage: "{{ storage_places | dict2items(key_name='name', value_name='place') }}"
    stage: finish
  when: not ansible_check_mode
