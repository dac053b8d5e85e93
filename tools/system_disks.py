"""System disks for the emulated machines: Debian 13, built once and cached."""

from __future__ import annotations

import os
import platform
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import click

from testbed.host.provision import debian

from . import hosts
from .hosts import SUDO, run

CACHE = Path("~/.cache/runtime-testbed/machines").expanduser()
# The one partition starts at 1 MiB. e2fsprogs reaches it as FILE?offset=N.
OFFSET = 1 << 20
_SIZE = 8 << 30
# Kernel hardening is of no use in a test machine, and is slow to emulate.
NO_HARDENING = "nokaslr mitigations=off init_on_alloc=0"
_LINE = f"console=ttyS0 {NO_HARDENING}"


def _file(path: str, *lines: str, hook: str = "customize") -> str:
    """The option that makes mmdebstrap write a file."""
    quoted = " ".join(f"'{line}'" for line in lines)
    return f'--{hook}-hook=mkdir -p "$1{Path(path).parent}"; printf "%s\\n" {quoted} >"$1{path}"'


_PACKAGES = (*hosts.PACKAGES, "udev", "kmod", "initramfs-tools", "e2fsprogs", "libpam-systemd")
_OPTIONS = (
    *hosts.OPTIONS,
    _file("/etc/initramfs-tools/conf.d/small", "MODULES=list", "COMPRESS=gzip", hook="setup"),
    _file(
        "/usr/share/initramfs-tools/modules.d/disk",
        "virtio_pci",
        "virtio_blk",
        "ext4",
        hook="setup",
    ),
    _file(
        "/etc/systemd/network/all.network",
        "[Match]",
        "Type=ether",
        "Name=e*",
        "[Network]",
        "DHCP=ipv4",
    ),
    # The resolver of QEMU's user network.
    _file("/etc/resolv.conf", "nameserver 10.0.2.3"),
    _file("/etc/hostname", "emulated"),
    _file("/etc/hosts", "127.0.0.1 localhost emulated"),
    _file("/etc/fstab", "LABEL=system / ext4 defaults 0 0"),
    # Or every login would wait for the user's systemd to start, which is slow to emulate.
    _file(f"/var/lib/systemd/linger/{hosts.USER}"),
    '--customize-hook=chroot "$1" systemctl enable systemd-networkd',
    '--customize-hook=chroot "$1" systemctl mask systemd-networkd-wait-online',
)


class Recipe(NamedTuple):
    """What one kind of system disk adds to `_PACKAGES` and `_OPTIONS`."""

    packages: tuple[str, ...]
    hooks: tuple[str, ...] = ()


_AMD64 = Recipe(
    packages=("linux-image-amd64", "grub-pc-bin", "grub2-common"),
    hooks=(
        _file("/etc/default/grub", "GRUB_TIMEOUT=0", f'GRUB_CMDLINE_LINUX="{_LINE}"'),
        _file(
            "/boot/grub/grub.cfg",
            f"linux /vmlinuz root=LABEL=system rw {_LINE}",
            "initrd /initrd.img",
            "boot",
        ),
        '--customize-hook=cp -r "$1/usr/lib/grub/i386-pc" "$1/boot/grub"',
        '--customize-hook=chroot "$1" grub-mkimage -O i386-pc -o /boot/grub/core.img '
        "-p '(hd0,msdos1)/boot/grub' biosdisk part_msdos ext2",
    ),
)
# What a Kata release would include, and what the guests' initrds are made of.
_FOR_GUESTS = ("qemu-system-x86", "virtiofsd", "busybox-static")
# Preinstalled as an operator's own would be. The other x86_64 machine tests installing Docker.
_PREINSTALLED = ("docker.io", "docker-cli", "iproute2", "curl", "zstd")
WITH_QEMU = "amd64-qemu"
_RECIPES = {
    "amd64": _AMD64,
    "arm64": Recipe(("linux-image-arm64",)),
    WITH_QEMU: Recipe((*_AMD64.packages, *_FOR_GUESTS, *_PREINSTALLED), _AMD64.hooks),
}


def base(recipe: str, mirror: str) -> Path:
    """The cached folder with `system.raw`, `vmlinuz` and `initrd.img`. It is built if need be."""
    packages, hooks = _RECIPES[recipe]
    inputs = (_PACKAGES, _OPTIONS, (packages, *hooks), mirror)
    folder = CACHE / f"{recipe}-{hosts.short_hash(inputs)}"
    if not folder.exists():
        if platform.machine() != "x86_64":
            raise click.ClickException("the emulated machines are built on x86_64 only")
        click.echo(f"==> Building a Debian 13 system disk: {recipe}")
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            draft = Path(scratch, "draft")
            draft.mkdir()
            try:
                _build(recipe, mirror, Path(scratch), draft)
            finally:
                run(*SUDO, "rm", "-rf", "--one-file-system", Path(scratch, "root"))
            draft.rename(folder)
    return folder


def _build(recipe: str, mirror: str, scratch: Path, folder: Path) -> None:
    root, disk = scratch / "root", folder / "system.raw"
    arch = recipe.partition("-")[0]
    packages, hooks = _RECIPES[recipe]
    options = [f"--architectures={arch}", "--skip=check/qemu", *_OPTIONS, *hooks]
    keys = debian.keyring(mirror, scratch)
    emulator = [sys.executable, "-m", "tools.foreign"] if arch == "arm64" else []
    run(*SUDO, *emulator, *debian.mmdebstrap(root, mirror, keys, [*_PACKAGES, *packages], options))
    with disk.open("wb") as stream:
        stream.truncate(_SIZE)
    run("sh", "-c", 'echo "2048,,L,*" | sfdisk --quiet "$0"', disk)
    blocks = f"{(_SIZE - OFFSET) >> 10}k"
    run(*SUDO, "mkfs.ext4", "-qF", "-Lsystem", f"-Eoffset={OFFSET}", "-d", root, disk, blocks)
    for name in ("vmlinuz", "initrd.img"):
        run(*SUDO, "install", f"--owner={os.getuid()}", root / name, folder / name)
    if arch == "amd64":
        # GRUB's boot sector, before the partition table, loads its core from the next sector on.
        with disk.open("r+b") as stream:
            stream.write((root / "boot/grub/i386-pc/boot.img").read_bytes()[:440])
            stream.seek(512)
            stream.write((root / "boot/grub/core.img").read_bytes())
