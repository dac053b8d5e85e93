---
argument_specs:
  main:
    short_description: Internal. Sets the kernel command line, loads KVM, and reboots
