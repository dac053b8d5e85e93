---
# Your own machines. Fill in each address and disk, and delete any host that you do not have.
#
# A host needs SSH with your key, python3, and a user who may use sudo (add -K to the command if
# sudo asks for a password). Log in once by hand, so that its host key is known.
#
# A disk is either a directory on a mounted filesystem (`path`), where the testbed writes only to
# `testbed-data`, or a whole disk for the testbed to format (`serial`). The default suite needs
# 3 GB on that disk. See docs/storage.md for the details.
#
# The downloads need several GB more, in the control node's cache and on each host's system disk,
# where they are also unpacked. Kata's two archives take 1.2 GiB for a Pi; for a server, the
# first alone takes 1.4 GiB. Preflight prints the sizes and checks the free space
# (docs/pins.md#sizes).
all:
  hosts:
    # An x86_64 server with an NVMe drive.
    server1:
      ansible_host: CHANGE_ME  # its address or DNS name
      # ansible_user: admin  # if it differs from your own user name
      testbed_storage:
        nvme:
          path: CHANGE_ME  # where the drive is mounted, such as /mnt/nvme
          # Or, instead of `path`, name a spare drive. `lsblk -d -o NAME,SERIAL` shows the serials.
          # serial: "S0000000000000"
          # format: true  # your consent; a drive that is in use or holds data is still refused

    # A Raspberry Pi 4 with a 64-bit system.
    pi1:
      ansible_host: CHANGE_ME
      # ansible_user: pi
      testbed_storage:
        microsd:
          path: /var/lib  # correct for a Pi that boots from its microSD card

  vars:
    # This suite measures for about 40 minutes on a server, and longer on a Pi.
    # docs/variables.md lists the other settings.
    testbed_suite: standard
    testbed_pins: upstream
    testbed_kvm: true
    # Exit with a non-zero status if a stack should have run but is broken.
    testbed_strict: true
    # These settings apply during a run. The old values are restored afterwards.
    testbed_tuning: {governor: performance, turbo: false, swap: false, timers: false}
    # On a new Pi, the gVisor stacks need one reboot, which turns on its memory cgroup. With
    # `true` they are measured in the same run; with `false` they are skipped until you reboot it.
    # gvisor-ptrace, gvisor-legacy, gvisor-kvm and kata-clh never run on a Pi 4 with
    # Raspberry Pi OS.
    testbed_allow_reboot: false
    # These are faster and quieter than Ansible's defaults. If sudo has `requiretty`, delete
    # ansible_pipelining.
    ansible_pipelining: true
    ansible_python_interpreter: auto_silent
