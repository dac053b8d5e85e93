#!/usr/bin/python
"""Check and format the declared disks, and prepare the mounts."""

from __future__ import annotations

DOCUMENTATION = """
module: storage
short_description: Check and format the declared disks, and prepare the mounts
description:
  - Judges every disk before it touches the first. It refuses a disk that is in use, formats a blank
    one only with consent, and destroys data only with that data's token.
  - It makes the testbed's folders, and notes each mount in the ledger. It mounts nothing, but
    returns the arguments for M(ansible.posix.mount), which the role C(testbed.runtimes.storage)
    then runs. Its C(--diff) lists those changes too, since that module shows none.
  - If /etc/fstab is missing, is not UTF-8 or has carriage returns, it writes the lines itself, so
    that every other line keeps its bytes.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
attributes:
  check_mode:
    support: full
options:
  storage:
    description: The storage to set up.
    type: list
    elements: dict
    required: true
    suboptions:
      name:
        description: Its name in C(testbed_storage).
        type: str
        required: true
      place:
        description: Its entry in C(setup.storage) of the host's plan.
        type: dict
        required: true
        suboptions:
          kind:
            description: V(folder) is on a disk, whoever mounts that.
            type: str
            required: true
            choices: [tmpfs, folder]
          folder:
            description: The testbed's folder, or the mount point of the tmpfs.
            type: str
            required: true
          free:
            description: The size of the tmpfs, or else the free space, in bytes.
            type: int
            required: true
          device:
            description: A whole disk that the testbed mounts, as C(testbed_storage) declares it.
            type: dict
            suboptions:
              id:
                description: The disk's name under /dev/disk/by-id.
                type: str
              serial:
                description: The disk's serial, in place of an id.
                type: str
              kind:
                description: The kind that the device must be of. The default is the storage's name.
                type: str
                choices: [disk, nvme, microsd]
              filesystem:
                description: The filesystem to make or to keep.
                type: str
                required: true
                choices: [ext4, xfs, btrfs]
              format:
                description: Consent to format the disk if it is blank.
                type: bool
                required: true
              wipe:
                description: Consent to destroy the data that has this token.
                type: str
              trim:
                description: Whether a run trims it. It is not used here.
                type: bool
              precondition:
                description: Whether a run fills it. It is not used here.
                type: bool
              system_disk:
                description: Consent to measure the system's disk. It is not used here.
                type: bool
          name:
            description: The disk's name. It is not used here.
            type: str
          action:
            description: What preflight decided. The module decides again for itself.
            type: str
          fstype:
            description: The filesystem that a run expects. It is not used here.
            type: str
          source:
            description: The device that a run expects. It is not used here.
            type: str
          options:
            description: The mount options that preflight found. It is not used here.
            type: str
          disks:
            description: The disks under the folder. It is not used here.
            type: list
            elements: str
          drives:
            description: The model of each disk. It is not used here.
            type: dict
          sector:
            description: The smallest direct I/O. It is not used here.
            type: int
          trim:
            description: Whether a run trims it. It is not used here.
            type: bool
          precondition:
            description: Whether a run fills it. It is not used here.
            type: bool
  stage:
    description:
      - V(prepare) comes before mounting.
      - V(finish) comes after it. It fails unless each disk is on its mount point, and makes the
        testbed's folder there. It never formats.
    type: str
    choices: [prepare, finish]
    default: prepare
"""

EXAMPLES = """
- name: Prepare a tmpfs of 64 MiB
  testbed.runtimes.storage:
    storage:
      - name: tmpfs
        place: {kind: tmpfs, folder: /var/lib/testbed/tmpfs, free: 67108864}
  register: prepared
"""

RETURN = """
fstab:
  description:
    - The lines that /etc/fstab lacks. Each has C(path), C(src), C(fstype), C(opts) and C(state), as
      the arguments of M(ansible.posix.mount).
  returned: success
  type: list
  elements: dict
mounts:
  description: The mounts to make after that, in the same form.
  returned: success
  type: list
  elements: dict
reload:
  description: Whether systemd has to read /etc/fstab again between the two.
  returned: success
  type: bool
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import changed, serve
from ..module_utils.argument import Argument
from ..module_utils.given import given
from ..module_utils.host.common import paths
from ..module_utils.host.model.mounting import StorageResult
from ..module_utils.host.provision import volumes

DISK: dict[str, Argument] = {
    "id": {"type": "str"},
    "serial": {"type": "str"},
    "kind": {"type": "str", "choices": ["disk", "nvme", "microsd"]},
    "filesystem": {"type": "str", "required": True, "choices": list(volumes.FILESYSTEMS)},
    "format": {"type": "bool", "required": True},
    "wipe": {"type": "str"},
    "trim": {"type": "bool"},
    "precondition": {"type": "bool"},
    "system_disk": {"type": "bool"},
}
PLACE: dict[str, Argument] = {
    "kind": {"type": "str", "required": True, "choices": ["tmpfs", "folder"]},
    "folder": {"type": "str", "required": True},
    "free": {"type": "int", "required": True},
    "device": {
        "type": "dict",
        "options": DISK,
        "required_one_of": [("id", "serial")],
        "mutually_exclusive": [("id", "serial")],
    },
    "name": {"type": "str"},
    "action": {"type": "str"},
    "fstype": {"type": "str"},
    "source": {"type": "str"},
    "options": {"type": "str"},
    "disks": {"type": "list", "elements": "str"},
    "drives": {"type": "dict"},
    "sector": {"type": "int"},
    "trim": {"type": "bool"},
    "precondition": {"type": "bool"},
}
_STORAGE: dict[str, Argument] = {
    "name": {"type": "str", "required": True},
    "place": {"type": "dict", "required": True, "options": PLACE},
}


def act(module: AnsibleModule) -> StorageResult:
    storage = {each["name"]: given(each["place"]) for each in module.params["storage"]}
    stage = volumes.prepare if module.params["stage"] == "prepare" else volumes.finish
    work = stage(storage, module.check_mode)
    return {
        **changed(work.changes),
        "fstab": work.fstab,
        "mounts": work.mounts,
        # Also for a mount alone: an interrupted provisioning may have written its line.
        "reload": bool(work.fstab or work.mounts) and paths.has_systemd(),
    }


if __name__ == "__main__":
    serve(
        {
            "storage": {"type": "list", "elements": "dict", "options": _STORAGE},
            "stage": {"type": "str", "choices": ["prepare", "finish"], "default": "prepare"},
        },
        act,
    )
