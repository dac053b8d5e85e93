"""What belongs to one runtime family: gVisor, Kata or Firecracker."""
