---
- name: Check mode left the fresh host as it was
  hosts: all
  gather_facts: false
  become: true
  tasks:
    - name: Nothing is newer than the preparation
      ansible.builtin.command: find /etc /opt /usr /var/lib /var/cache -newer /run/prepared -not -path '/var/lib/wtmpdb*'
      register: newer
      changed_when: false
      failed_when: newer.rc != 0 or newer.stdout != ''
