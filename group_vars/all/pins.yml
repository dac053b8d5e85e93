---
# Pin sets. `version` is the upstream release: Debian's own revision moves with security updates
# and old ones leave the mirrors, so it is recorded with each run and not pinned.
#
#   system     the only system whose packages these are
#   split_off  packages that some releases have split from the main one
#   flags      what every variant of this runtime build needs
#   lacks      flags that are newer than this build, whose behaviour is that of the flag turned off
#
# Debian's runsc builds cannot start their own network stack on Linux 6.12 and later, even for a
# container without a network. No workload uses a network, so it is turned off.
__testbed_pin_sets:
  debian13:
    system: debian 13
    components:
      podman: {package: podman, version: "5.4.2"}
      docker: {package: docker.io, version: "26.1.5", split_off: [docker-cli]}
      runc: {package: runc, version: "1.1.15"}
      crun: {package: crun, version: "1.21"}
      runsc: {package: runsc, version: "0.0~20240729.0", flags: {network: none}}
  debian12:
    system: debian 12
    components:
      podman: {package: podman, version: "4.3.1"}
      docker: {package: docker.io, version: "20.10.24"}
      runc: {package: runc, version: "1.1.5"}
      crun: {package: crun, version: "1.8.1"}
      runsc: {package: runsc, version: "0.0~20221219.0", flags: {network: none}, lacks: [directfs]}
  # Whatever the host's package sources offer at the first provisioning, or the engine that it has.
  distribution:
    components:
      podman: {package: podman}
      docker: {package: docker.io, split_off: [docker-cli]}
      runc: {package: runc}
      crun: {package: crun}
      runsc: {package: runsc, flags: {network: none}}
