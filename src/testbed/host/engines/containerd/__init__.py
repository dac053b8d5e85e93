"""containerd through ctr. Its daemon also serves the CRI, and is provisioned in `cri`."""
