---
- name: Fetch the downloads
  ansible.builtin.import_tasks: fetch.yml

- name: Create the host's folder for downloads
  ansible.builtin.file:
    path: "{{ downloads_plan.setup.download_dir }}"
    state: directory
    owner: root
    mode: "0755"
  when: __downloads_supplied.copies | length > 0

- name: Copy the files, and tolerate a failure
  block:
    - name: Copy the downloads to the host
      ansible.builtin.copy:
        src: "{{ item.value }}"
        dest: "{{ item.key }}"
        owner: root
        mode: "0644"
      diff: false
      loop: "{{ __downloads_supplied.copies | dict2items }}"
      loop_control:
        label: "{{ (item.key | basename)[:19] }}"
      register: __downloads_copied
  rescue:
    - name: Fail if the bundle's packages could not be copied
      ansible.builtin.fail:
        msg: cannot copy the bundle's packages to {{ downloads_plan.setup.download_dir }}; check the free space there
      when: __downloads_supplied.packages in __downloads_copied.results | select('failed') | map(attribute='item.key')

    - name: Record the components that could not be copied
      ansible.builtin.set_fact:
        __downloads_unavailable: "{{ __downloads_unavailable | combine({item.name: __downloads_reason}) }}"
      vars:
        __downloads_reason: >-
          cannot copy {{ item.name }} to {{ item.download | dirname }}; check the free space there and in the SSH user's home
      loop: "{{ downloads_plan.setup.downloads }}"
      loop_control:
        label: "{{ item.name }}"
      when: item.download in __downloads_copied.results | select('failed') | map(attribute='item.key')
