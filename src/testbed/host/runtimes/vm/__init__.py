"""What the families that start a virtual machine share: a guest's size and its disks."""
