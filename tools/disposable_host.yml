---
# tools/disposable.py runs this as root, and passes each variable.
- name: Replace or remove the container of a disposable host
  hosts: localhost
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Remove the container and its volumes
      containers.podman.podman_container:
        name: "{{ container }}"
        state: absent
        delete_volumes: true
        delete_time: "0"

    - name: Make a new container
      when: new is defined
      block:
        - name: Create the container
          containers.podman.podman_container:
            name: "{{ container }}"
            state: created
            image: "{{ new.image }}"
            command: /sbin/init
            hostname: "{{ new.hostname }}"
            label: "{{ new.labels }}"
            privileged: true
            # crun, Podman's usual choice, refuses hybrid cgroups.
            cmd_args: [--runtime=runc]
            # Podman's systemd mode mounts the cgroups twice, which breaks runc inside.
            systemd: "false"
            tmpfs: {/run: rw, /tmp: rw}
            publish: ["127.0.0.1::22"]
            # On the real filesystem: an overlay cannot lie on an overlay, and `disk` has to be a disk.
            volume: [/var/lib/docker, /var/lib/containerd, /var/lib/containers, /var/lib/testbed]
            ulimit: "{{ new.ulimits }}"

        - name: Copy the SSH keys into the container
          containers.podman.podman_container_copy:
            container: "{{ container }}"
            src: "{{ item.key }}"
            dest: "{{ item.value }}"
          loop: "{{ new.files | dict2items }}"

        - name: Start the container
          containers.podman.podman_container:
            name: "{{ container }}"
            state: started
