"""The names that a suite may give as a case's storage."""

STORAGES = ("rootfs", "disk", "nvme", "microsd", "tmpfs", "container-tmpfs")
# In a suite: whatever the inventory declares for each host.
OWN = "own"
