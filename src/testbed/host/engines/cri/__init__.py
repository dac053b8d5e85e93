"""containerd and CRI-O through the CRI: the engines, and the provisioning of their daemons."""
