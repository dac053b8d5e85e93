---
# Your lab. Fill in each address and disk, and delete a host that you do not have.
#
# A host needs SSH with your key, python3, and a user who may use sudo (add -K to the command if
# sudo asks for a password). Log in once by hand, so that its host key is known.
#
# A disk is given as a folder on it, so it has to be mounted already: nothing is formatted. The
# testbed checks that the folder really is on such a device, and writes only to `testbed-data`
# inside it. The default suite needs 2 GB there.
all:
  hosts:
    # An x86_64 server with an NVMe drive.
    server1:
      ansible_host: CHANGE_ME  # its address or DNS name
      # ansible_user: admin  # where it is not your own user name
      testbed_storage:
        nvme:
          path: CHANGE_ME  # where the drive is mounted, such as /mnt/nvme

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
