---
# Your lab. Fill in each address and disk, and delete a host that you do not have.
#
# A host needs SSH with your key, python3, and a user who may use sudo (add -K to the command if
# sudo asks for a password). Log in once by hand, so that its host key is known.
#
# A disk is either a folder on a mounted filesystem (`path`), where the testbed writes only to
# `testbed-data`, or a whole disk for the testbed to format (`serial`). The default suite needs
# 3 GB there. docs/storage.md has the rest.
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
    # About half an hour on each host. docs/variables.md lists the other settings.
    testbed_suite: standard
    testbed_pins: upstream
    testbed_kvm: true
    # A stack that should have run, and broke, ends the command with a non-zero status.
    testbed_strict: true
    # For the length of a run; the old values are put back afterwards.
    testbed_tuning: {governor: performance, turbo: false, swap: false, timers: false}
    # A new Pi needs one reboot for its memory cgroup. Without consent, you are told what waits.
    testbed_allow_reboot: false
    # Faster and quieter than Ansible's defaults. Where sudo has `requiretty`, delete the first.
    ansible_pipelining: true
    ansible_python_interpreter: auto_silent
