"""The testbed's own containerd: its daemon, and two engines, through ctr and through the CRI."""
