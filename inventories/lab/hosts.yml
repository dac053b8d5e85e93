---
# Your lab. Fill in each address and disk, and delete a host that you do not have.
#
# A host needs SSH with your key, python3, and a user who may use sudo (add -K to the command if
# sudo asks for a password). Log in once by hand, so that its host key is known.
#
# A disk is either a folder on a mounted filesystem (`path`), where the testbed writes only to
# `testbed-data`, or a whole disk for the testbed to format (`serial`). The default suite needs
# 3 GB there. docs/storage.md has the rest.
#
# The downloads need several GB more, in the control node's cache and on each host's system disk,
# where they are also unpacked. Kata's two archives take 1.2 GiB for a Pi, and the first alone
# takes 1.4 GiB for a server. Preflight prints the sizes and checks the room (docs/pins.md#sizes).
all:
  hosts:
    # An x86_64 server with an NVMe drive.
    server1:
      ansible_host: CHANGE_ME  # its address or DNS name
      # ansible_user: admin  # where it is not your own user name
      testbed_storage:
        nvme:
          path: CHANGE_ME  # where the drive is mounted, such as /mnt/nvme
          # Or, in place of `path`, a spare drive. `lsblk -d -o NAME,SERIAL` shows the serials.
          # serial: "S0000000000000"
          # format: true  # your consent; a drive that is in use or holds data is still refused

    # A Raspberry Pi 4 with a 64-bit system.
    pi1:
      ansible_host: CHANGE_ME
      # ansible_user: pi
      testbed_storage:
        microsd:
          path: /var/lib  # right for a Pi that boots from its card

  vars:
    # About 35 minutes of measuring on a server, and more on a Pi.
    # docs/variables.md lists the other settings.
    testbed_suite: standard
    testbed_pins: upstream
    testbed_kvm: true
    # A stack that should have run, and broke, ends the command with a non-zero status.
    testbed_strict: true
    # For the length of a run; the old values are put back afterwards.
    testbed_tuning: {governor: performance, turbo: false, swap: false, timers: false}
    # On a new Pi, the gVisor stacks wait for one reboot, which turns on its memory cgroup. With
    # `true` they are measured in the same run; with `false` they are skipped until you reboot it.
    # gvisor-ptrace, gvisor-legacy, gvisor-kvm and kata-clh never run on a Pi 4 with its own OS.
    testbed_allow_reboot: false
    # Faster and quieter than Ansible's defaults. Where sudo has `requiretty`, delete the first.
    ansible_pipelining: true
    ansible_python_interpreter: auto_silent
