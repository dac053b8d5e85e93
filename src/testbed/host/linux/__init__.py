"""Reading and setting the kernel's and the hardware's state."""
