---
# One attempt at a smoke container. Its failure breaks only its stack, so smoke_result judges it.
- name: Try a stack, unless an earlier attempt has settled it
  when: __smoke.stack not in __runtimes_smoke_settled
  block:
    - name: Start the container, and survive a missed deadline
      timeout: "{{ __smoke.deadline }}"
      block:
        - name: Start a Podman container under {{ __smoke.runtime }}
          containers.podman.podman_container:
            name: "{{ __smoke.container }}"
            cmd_args: [--runtime, "{{ __smoke.runtime }}"]
            image: "{{ __smoke.image }}"
            pull: never
            command: "{{ __smoke.command }}"
            network: [none]
            label: "{{ __smoke.labels }}"
            ulimit: "{{ __smoke.ulimits }}"
            cidfile: "{{ __smoke.id_file }}"
            detach: false
          register: __runtimes_smoke_podman
          when: __smoke.driver == 'podman'
          changed_when: false
          failed_when: false

        - name: Start a Docker container under {{ __smoke.runtime }}
          community.docker.docker_container:
            docker_host: "{{ __smoke.docker_host }}"
            # Docker answers only when the sandbox has started, which for a guest can take minutes.
            timeout: "{{ __smoke.deadline }}"
            name: "{{ __smoke.container }}"
            runtime: "{{ __smoke.runtime }}"
            image: "{{ __smoke.image }}"
            pull: never
            command: "{{ __smoke.command }}"
            network_mode: none
            labels: "{{ __smoke.labels }}"
            # Whatever the operator's default is, the output has to be readable.
            log_driver: json-file
            detach: false
          register: __runtimes_smoke_docker
          when: __smoke.driver == 'docker'
          changed_when: false
          failed_when: false

        - name: Use Docker's own command to start a container under {{ __smoke.runtime }}
          ansible.builtin.command:
            argv: "{{ __smoke.argv }}"
          register: __runtimes_smoke_command
          when: __smoke.driver == 'command'
          changed_when: false
          failed_when: false

        - name: Take the container's result
          ansible.builtin.set_fact:
            __runtimes_smoke: "{{ lookup('ansible.builtin.vars', '__runtimes_smoke_' ~ __smoke.driver) }}"
      rescue:
        - name: Take the missed deadline as the container's result
          ansible.builtin.set_fact:
            __runtimes_smoke: {msg: "{{ ansible_failed_result.msg }}"}

    - name: Remove the container, and record the outcome for {{ __smoke.stack }}
      testbed.runtimes.smoke_result:
        test: "{{ __smoke }}"
        output: "{{ __runtimes_smoke.stdout | default(__runtimes_smoke.container.Output) | default('') }}"
        error: "{{ __runtimes_smoke.msg | default('') and (__runtimes_smoke.stderr | default('') or __runtimes_smoke.msg) }}"
      register: __runtimes_smoke_result

    - name: Keep the outcome for the next steps
      ansible.builtin.set_fact:
        __runtimes_unavailable: "{{ __runtimes_unavailable | combine(__runtimes_smoke_result.unavailable) }}"
        __runtimes_smoke_settled: "{{ __runtimes_smoke_settled + __runtimes_smoke_result.settled }}"
        __runtimes_smoke_news: "{{ __runtimes_smoke_news or __runtimes_smoke_result is changed }}"
