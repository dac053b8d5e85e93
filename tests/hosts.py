"""Hosts that cannot all exist here: their surveys are written out."""


def place(path, fstype="ext4", disks=("sda",), **other):
    facts = {"path": path, "exists": True, "fstype": fstype, "source": "/dev/x", "options": "rw"}
    facts.update(unmounted=None, on_system=False)
    return {**facts, "disks": list(disks), "free": 10 << 30, **other}
