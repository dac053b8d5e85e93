"""Emulated machines under QEMU, without KVM: `x86_64` with NVMe drives, `aarch64` like a Pi 4.

Their disks are files under .hosts/NAME, and SSH is forwarded on loopback only.
"""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import click

from testbed.host.common.files import read_text
from testbed.host.provision import debian

from . import hosts, provisioned_disks, system_disks
from .hosts import STATE, run

ARCHES = {"x86_64": "amd64", "aarch64": "arm64"}
PI_MODEL = "Raspberry Pi 4 Model B Rev 1.4"
PI_FIXTURES = hosts.CHECKOUT / "molecule/vm-aarch64/firmware"
_PI = ["-M", "virt,virtualization=on,gic-version=2", "-cpu", "cortex-a72"]
# Without the xlevel, programs in nested guests see a nonsensical cache line size. With erms the
# kernel clears memory byte by byte, and with la57 it walks five levels: both are slow to emulate.
_PC = ["-M", "q35", "-cpu", "max,xlevel=0x8000001e,erms=off,fsrm=off,la57=off"]
# With two CPUs, the emulated kernel has been seen to panic.
_COMMON = ["-accel", "tcg", "-smp", "1", "-m", "3G", "-nodefaults", "-display", "none"]


def _partition(state: Path) -> str:
    return f"{state}/system.raw?offset={system_disks.OFFSET}"


def _drive(state: Path, name: str) -> list[str]:
    return ["-drive", f"if=none,id={name},file={state}/{name}.raw,format=raw,discard=unmap"]


def _qemu(kind: str, state: Path) -> list[str]:
    argv = [f"qemu-system-{kind}", *_COMMON, "-no-reboot", "-serial", f"file:{state}/console.log"]
    argv += [
        "-netdev",
        f"user,id=net,ipv6=off,hostfwd=tcp:127.0.0.1:{read_text(state / 'port')}-:22",
    ]
    argv += ["-device", "virtio-net-pci,netdev=net,romfile=", "-device", "virtio-rng-pci"]
    argv += [
        *_drive(state, "system"),
        "-device",
        "virtio-blk-pci,drive=system,serial=SYSTEM,bootindex=0",
    ]
    argv += [*_drive(state, "spare"), "-device", "nvme,drive=spare,serial=SPARE"]
    if kind == "x86_64":
        return [*argv, *_PC, *_drive(state, "data"), "-device", "nvme,drive=data,serial=BENCH"]
    argv += [*_drive(state, "data"), "-device", "sdhci-pci", "-device", "sd-card,drive=data"]
    argv += ["-kernel", f"{state}/base/vmlinuz", "-initrd", f"{state}/base/initrd.img"]
    return [
        *argv,
        *_PI,
        "-dtb",
        f"{state}/pi.dtb",
        "-append",
        _pi_command_line(state),
    ]


def _pi_command_line(state: Path) -> str:
    """The kernel command line for the next boot, as a Pi's firmware and kernel would take it.

    The firmware reads the first line of cmdline.txt. The Pi's kernel turns the memory cgroup off
    unless that has cgroup_enable=memory.
    """
    text = run("debugfs", "-R", "cat /boot/firmware/cmdline.txt", _partition(state))
    line = text.partition("\n")[0]
    options = [system_disks.NO_HARDENING]
    if "cgroup_enable=memory" not in line.split():
        options.append("cgroup_disable=memory")
    return " ".join([*options, line])


def _put(state: Path, source: Path, target: str) -> None:
    """Copy a file into the system disk. It keeps its mode, and root owns it."""
    folders = [f"mkdir {folder}" for folder in Path(target).parents if folder.name == "firmware"]
    for request in (*folders, f"rm {target}", f'write "{source}" {target}'):
        subprocess.run(
            ["debugfs", "-w", "-R", request, _partition(state)], check=True, capture_output=True
        )


def _blank_disks(kind: str, base: Path, state: Path) -> None:
    run("cp", "--sparse=always", base / "system.raw", state)
    for disk in ("data", "spare"):
        run("truncate", "--size", "512M", state / f"{disk}.raw")
    if kind == "aarch64":
        for path in PI_FIXTURES.rglob("*"):
            if path.is_file():
                _put(state, path, f"/{path.relative_to(PI_FIXTURES)}")


def _create(name: str, kind: str, base: Path, cached: bool) -> None:
    state, keys = STATE / name, hosts.make_keys(name)
    (state / "base").symlink_to(base)
    entry = provisioned_disks.entry(kind, base)
    if cached and entry.exists():
        click.echo(f"==> Starting from the provisioned machine in {entry}")
        provisioned_disks.restore(entry, state)
    else:
        _blank_disks(kind, base, state)
        # Named now, since the checkout may change while the machine is provisioned.
        (state / "cache-entry").write_text(str(entry))
    if kind == "aarch64":
        run("qemu-system-aarch64", *_COMMON, *_PI, "-M", f"dumpdtb={state}/pi.dtb")
        run("fdtput", "--type", "s", state / "pi.dtb", "/", "model", PI_MODEL)
    for source, target in keys.items():
        _put(state, source, target)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        (state / "port").write_text(str(probe.getsockname()[1]))


def stop(name: str) -> None:
    """Kill a machine, unless its recorded process id now belongs to another process."""
    pid = read_text(STATE / name / "pid")
    if pid and str(STATE / name) in (read_text(f"/proc/{pid}/cmdline") or ""):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(int(pid), signal.SIGKILL)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("name")
@click.option("--kind", type=click.Choice(list(ARCHES)), required=True)
@click.option("--mirror", default=debian.MIRROR, show_default=True)
@click.option("--with-qemu", is_flag=True, help="With what Kata needs for its guests (x86_64).")
@click.option(
    "--cached", is_flag=True, help="Start from the provisioned disks, if they are cached."
)
def up(name: str, kind: str, mirror: str, with_qemu: bool, cached: bool) -> None:
    """Start a freshly installed machine."""
    stop(name)
    hosts.forget(name)
    base = system_disks.base(system_disks.WITH_QEMU if with_qemu else ARCHES[kind], mirror)
    _create(name, kind, base, cached)
    state = STATE / name
    with (state / "qemu.log").open("w") as log:
        argv = [sys.executable, "-m", "tools.emulated", "power", kind, str(state)]
        power = subprocess.Popen(
            argv, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
    (state / "pid").write_text(str(power.pid))
    if not hosts.connect(name, (state / "port").read_text(), timeout=1200):
        raise click.ClickException(
            f"{name} does not answer; see qemu.log and console.log in {state}"
        )


@main.command(hidden=True)
@click.argument("kind")
@click.argument("state", type=Path)
def power(kind: str, state: Path) -> None:
    """Keep the machine on. QEMU ends at a reboot, so that the Pi's firmware runs again.

    A QEMU that stayed would also crawl, discarding the code that it translated before.
    """
    while True:
        run(*_qemu(kind, state))
        request = state / "cache-request"
        if request.exists():
            provisioned_disks.save(state, Path(request.read_text()))
            request.unlink()


@main.command()
@click.argument("name")
def cache(name: str) -> None:
    """Cache the machine's disks at its next reboot, unless they came from the cache."""
    entry = STATE / name / "cache-entry"
    if entry.exists():
        entry.rename(entry.with_name("cache-request"))


@main.command()
@click.argument("name")
def down(name: str) -> None:
    """Remove one machine and its disks."""
    stop(name)
    hosts.forget(name)


if __name__ == "__main__":
    main()
