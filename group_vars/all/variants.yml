---
# A variant is a runtime of the pin set with named settings. `flags` go to the runtime, and win
# over those of its pin.
__testbed_variants:
  runc:
    runtime: runc
    isolation: shared-kernel
  crun:
    runtime: crun
    isolation: shared-kernel
  # The release's own defaults. The proof records the platform that it really used.
  gvisor:
    runtime: runsc
    isolation: user-space-kernel
  gvisor-ptrace:
    runtime: runsc
    isolation: user-space-kernel
    flags: {platform: ptrace}
  gvisor-kvm:
    runtime: runsc
    isolation: user-space-kernel
    flags: {platform: kvm}
    needs_kvm: true
  gvisor-hostnet:
    runtime: runsc
    isolation: user-space-kernel
    flags: {network: host}
  # The defaults until 2023, under which the published studies measured.
  gvisor-legacy:
    runtime: runsc
    isolation: user-space-kernel
    flags: {platform: ptrace, overlay2: none, directfs: "false"}
