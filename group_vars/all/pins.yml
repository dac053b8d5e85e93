---
# Pin sets, in the format of docs/pins.md. A package's `version` is the upstream release:
# Debian's own revision moves with security updates and old ones leave the mirrors, so that is
# recorded with each run and not pinned.
#
#   system     the only system whose packages these are
#   split_off  packages that some releases have split from the main one
#   lacks      flags that are newer than this build, whose behaviour is that of the flag turned off
#
# Debian's runsc builds cannot start their own network stack on Linux 6.12 and later, even for a
# container without a network. No workload uses a network, so it is turned off.
__testbed_pin_sets:
  # The makers' own releases. The digests are those that other public projects record for them.
  # A component that a set does not name comes from the set of the host's own release.
  upstream:
    components:
      podman: {package: podman}
      docker:
        version: "28.5.2"
        url: https://download.docker.com/linux/static/stable/{machine}/docker-{version}.tgz
        digests:
          amd64: sha256:ea90cfd12e1eeb12aa1c971741adb8bd4ed88e2a574eaac13f5029a1dbc6300d
          arm64: sha256:9e4f82996ab790724094475ebed33a736434bfe5d45231b676fef22ffb80044d
      runc:
        version: "1.4.3"
        url: https://github.com/opencontainers/runc/releases/download/v{version}/runc.{arch}
        digests:
          amd64: sha256:f6ae8efc0fa40079e1475e97cbe9d1bd3f106a28d6af78a11d9f1bd565515e60
          arm64: sha256:633301e2e32f8a5ad54031aab4901eb00308bec677dd15faa2751e8f9dab5ca4
      crun:
        version: "1.30.1"
        url: https://github.com/containers/crun/releases/download/{version}/crun-{version}-linux-{arch}
        digests:
          amd64: sha256:86d1e6a0e76945975d3aebfab39cbc6a26eea15f1c3fc66b6776d19e5dc346a0
          arm64: sha256:0ef30b0fbb494dc9c5303d46b091a84e27cb8ac99c985123fb1eb339854b69ea
      # Later releases come as gvisor.tar.zstd, and do not work as a lone file.
      runsc:
        version: "20260817.0"
        url: https://storage.googleapis.com/gvisor/releases/release/{version}/{machine}/runsc
        digests:
          amd64: sha512:84936438d583ec976800f464e75a83e1515f0890b451b9b4db219c4472b54ca9b106a6772ee683f1e64cce2128871d7637b14d800591f8451b8137f6c39fb2ef
          arm64: sha512:6394fd161a4af0dc9a2c29f75c3016d05275a55744f124e12023fa7666a9f161c68d6ce3803ad49205c6a7b5bee0ad2ccf48edff340db344fdafec678c788aa4
  debian13:
    system: debian 13
    components:
      podman: {package: podman, version: "5.4.2"}
      docker: {package: docker.io, version: "26.1.5", split_off: [docker-cli]}
      runc: {package: runc, version: "1.1.15"}
      crun: {package: crun, version: "1.21"}
      runsc: {package: runsc, version: "0.0~20240729.0", flags: {network: none}}
      virtiofsd: {package: virtiofsd, version: "1.13.2"}
  debian12:
    system: debian 12
    components:
      podman: {package: podman, version: "4.3.1"}
      docker: {package: docker.io, version: "20.10.24"}
      runc: {package: runc, version: "1.1.5"}
      crun: {package: crun, version: "1.8.1"}
      runsc: {package: runsc, version: "0.0~20221219.0", flags: {network: none}, lacks: [directfs]}
      virtiofsd: {package: qemu-system-common, version: "7.2", program: virtiofsd}
  # Whatever the host's package sources offer at the first provisioning, or the engine that it has.
  distribution:
    components:
      podman: {package: podman}
      docker: {package: docker.io, split_off: [docker-cli]}
      runc: {package: runc}
      crun: {package: crun}
      runsc: {package: runsc, flags: {network: none}}
      virtiofsd: {package: virtiofsd}
