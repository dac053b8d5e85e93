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
# container without a network. So it is turned off, and they run no workload over a network.
__testbed_pin_sets:
  # The makers' own releases. The digests are those that other public projects record for them.
  # A component that a set does not name comes from the set of the host's own release, or else
  # from this one.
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
      containerd:
        version: "2.3.4"
        url: https://github.com/containerd/containerd/releases/download/v{version}/containerd-static-{version}-linux-{arch}.tar.gz
        digests:
          amd64: sha256:1d0eccd52471ab75e8d4645b538f73dc635f905cd2be776366eb1036a0089595
          arm64: sha256:ad21f456a69bca9c183a8bde892a7576d5d09ae88b3e376a47bde4a886037ab3
      crio:
        version: "1.36.3"
        url: https://storage.googleapis.com/cri-o/artifacts/cri-o.{arch}.v{version}.tar.gz
        digests:
          amd64: sha256:fc2ece7cc22a505cca5e100438e4e58f7786f17b64467022e2d2019239c88349
          arm64: sha256:749e5e5393a09ec93af6723410cf3554fb4b3b2fd7df2cb36a9acc427c3392cf
      kata:
        version: "3.32.0"
        url: https://github.com/kata-containers/kata-containers/releases/download/{version}/kata-static-{version}-{arch}.tar.zst
        program: opt/kata/bin/containerd-shim-kata-v2
        digests:
          amd64: sha256:1449ecea50bd91fa73a94648db195d18950fe869ba4b1f12d05f55f1fa7c1b01
          arm64: sha256:8736c054d9223974735394f822000823baef509e1c33405ec798240fa9b6e4b5
      # The last release whose agent mounts 9p.
      kata-9p:
        version: "3.28.0"
        url: https://github.com/kata-containers/kata-containers/releases/download/{version}/kata-static-{version}-{arch}.tar.zst
        program: opt/kata/bin/containerd-shim-kata-v2
        digests:
          amd64: sha256:99cefb46d70bc27b7bcffd7595be9010c6bed43e1cdfcf8078554c19e7c9b19d
          arm64: sha256:f63d54507d1f18635d94475077e4c2330de4d8e05cedf25f7c38f063b0e66a91
      firecracker:
        version: "1.16.1"
        url: https://github.com/firecracker-microvm/firecracker/releases/download/v{version}/firecracker-v{version}-{machine}.tgz
        program: release-v{version}-{machine}/firecracker-v{version}-{machine}
        digests:
          amd64: sha256:382a02a869e4d6d5cb14c40577f9545e8458021ea8b0b2d3fc10ec14d9c242e6
          arm64: sha256:8d0e69f6d6f9a1724551f607f18504052c16c1828ee3d4d7b6e6c73380871e0e
      # On x86_64 it finds its disks through ACPI, which Firecracker has from 1.8 on.
      firecracker-kernel:
        version: "6.1.155"
        url: https://s3.amazonaws.com/spec.ccfc.min/firecracker-ci/v1.14/{machine}/vmlinux-{version}
        digests:
          amd64: sha256:e41c7048bd2475e7e788153823fcb9166a7e0b78c4c443bd6446d015fa735f53
          arm64: sha256:61baeae1ac6197be4fc5c71fa78df266acdc33c54570290d2f611c2b42c105be
  debian13:
    system: debian 13
    components:
      podman: {package: podman, version: "5.4.2"}
      docker: {package: docker.io, version: "26.1.5", split_off: [docker-cli]}
      containerd: {package: containerd, version: "1.7.24~ds1"}
      runc: {package: runc, version: "1.1.15"}
      crun: {package: crun, version: "1.21"}
      runsc: {package: runsc, version: "0.0~20240729.0", flags: {network: none}}
      virtiofsd: {package: virtiofsd, version: "1.13.2"}
  debian12:
    system: debian 12
    components:
      podman: {package: podman, version: "4.3.1"}
      docker: {package: docker.io, version: "20.10.24"}
      containerd: {package: containerd, version: "1.6.20~ds1"}
      runc: {package: runc, version: "1.1.5"}
      crun: {package: crun, version: "1.8.1"}
      runsc: {package: runsc, version: "0.0~20221219.0", flags: {network: none}, lacks: [directfs]}
      virtiofsd: {package: qemu-system-common, version: "7.2", program: virtiofsd}
  # The host's own set, with a gVisor whose network stack works. Go builds it on the control node.
  gvisor-go:
    components:
      runsc: {go: gvisor.dev/gvisor/runsc, version: "v0.0.0-20260224225140-573d5e7127a8"}
  # Whatever the host's package sources offer at the first provisioning, or the engine that it has.
  distribution:
    components:
      podman: {package: podman}
      docker: {package: docker.io, split_off: [docker-cli]}
      containerd: {package: containerd}
      runc: {package: runc}
      crun: {package: crun}
      runsc: {package: runsc, flags: {network: none}}
      virtiofsd: {package: virtiofsd}
