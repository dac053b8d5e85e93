"""Disposable hosts: Debian containers with systemd and sshd, reachable on loopback only.

A host's keys, port and SSH configuration are kept under .hosts/NAME in the checkout.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import click

from testbed.host.engines.base import ulimits
from testbed.host.errors import Refusal
from testbed.host.provision import debian

CHECKOUT = Path(__file__).resolve().parents[1]
STATE = CHECKOUT / ".hosts"
LABEL = "runtime-testbed.checkout"
USER = "tester"
SUDO = [] if os.geteuid() == 0 else ["sudo"]
# crun, Podman's usual choice, refuses hybrid cgroups.
PODMAN = [*SUDO, "podman", "--runtime=runc"]

PACKAGES = ("systemd", "systemd-sysv", "dbus", "openssh-server", "python3", "sudo", "procps")
# The container is privileged. These units would tune the real kernel, or use its disks or console.
MASKED = (
    "systemd-sysctl.service",
    "systemd-modules-load.service",
    "systemd-binfmt.service",
    "proc-sys-fs-binfmt_misc.automount",
    "systemd-remount-fs.service",
    "systemd-random-seed.service",
    "systemd-pstore.service",
    "systemd-hibernate-clear.service",
    "systemd-udevd.service",
    "systemd-udev-trigger.service",
    "systemd-logind.service",
    "getty.target",
    "fstrim.timer",
    "apt-daily.timer",
    "apt-daily-upgrade.timer",
)
OPTIONS = (
    "--variant=apt",
    f'--customize-hook=chroot "$1" useradd --create-home --password "*" {USER}',
    f'--customize-hook=echo "{USER} ALL=(ALL) NOPASSWD: ALL" >"$1/etc/sudoers.d/{USER}"',
    f'--customize-hook=chroot "$1" systemctl mask {" ".join(MASKED)}',
    '--customize-hook=rm "$1"/etc/ssh/ssh_host_*',
    # The keyring that the build used is not at that path inside.
    "--customize-hook=sed -i 's/\\[signed-by=[^]]*\\] //' \"$1/etc/apt/sources.list\"",
    '--customize-hook=printf "%s\\n" "HostKey /etc/ssh/disposable" "PasswordAuthentication no" '
    '"AuthorizedKeysFile /etc/ssh/authorized" >"$1/etc/ssh/sshd_config.d/disposable.conf"',
)
# On the real filesystem: an overlay cannot lie on an overlay, and `disk` has to be a disk.
VOLUMES = ("/var/lib/docker", "/var/lib/containerd", "/var/lib/containers", "/var/lib/testbed")


def run(*argv: str | Path) -> str:
    result = subprocess.run(argv, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode:
        raise click.ClickException(f"`{' '.join(map(str, argv)):.200}` failed; its error is above")
    return result.stdout.strip()


def succeeds(*argv: str | Path) -> bool:
    result = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    return result.returncode == 0


def short_hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:10]


def container(name: str) -> str:
    return f"testbed-host-{name}-{short_hash(str(CHECKOUT))}"


def image(release: str, mirror: str) -> str:
    tag = f"localhost/testbed-host:{release}-{short_hash((PACKAGES, OPTIONS, mirror))}"
    if not succeeds(*PODMAN, "image", "exists", tag):
        click.echo(f"==> Building a Debian {release} image for disposable hosts")
        with tempfile.TemporaryDirectory() as scratch:
            tar = Path(scratch, "host.tar")
            try:
                keys = debian.keyring(mirror, Path(scratch))
            except Refusal as error:
                raise click.ClickException(str(error)) from error
            run(*SUDO, *debian.mmdebstrap(tar, mirror, keys, PACKAGES, OPTIONS, release))
            run(*PODMAN, "import", "--quiet", tar, tag)
    return tag


def create(name: str, tag: str) -> None:
    click.echo(f"==> Starting the disposable host {name}")
    state = STATE / name
    state.mkdir(mode=0o700, parents=True)
    for key in ("key", "host_key"):
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "disposable", "-f", state / key)
    (state / "known_hosts").write_text(f"{name} {(state / 'host_key.pub').read_text()}")
    run(
        *PODMAN,
        "create",
        f"--name={container(name)}",
        f"--hostname={name}",
        f"--label={LABEL}={CHECKOUT}",
        "--privileged",
        # Podman's systemd mode mounts the cgroups twice, which breaks runc inside.
        "--systemd=false",
        "--tmpfs=/run",
        "--tmpfs=/tmp",
        "--publish=127.0.0.1::22",
        *(f"--volume={path}" for path in VOLUMES),
        *(f"--ulimit={key}={value}:{value}" for key, value in ulimits().items()),
        tag,
        "/sbin/init",
    )
    (state / "key.pub").chmod(0o644)
    for source, target in (("host_key", "disposable"), ("key.pub", "authorized")):
        run(*PODMAN, "cp", state / source, f"{container(name)}:/etc/ssh/{target}")
    run(*PODMAN, "start", container(name))


def connect(name: str, patience: float) -> bool:
    """Write the host's SSH configuration, and wait until it has booted."""
    state = STATE / name
    port = run(*PODMAN, "port", container(name), "22").rpartition(":")[2]
    (state / "port").write_text(port)
    (state / "ssh_config").write_text(
        f"HostName 127.0.0.1\nPort {port}\nUser {USER}\nHostKeyAlias {name}\n"
        f'IdentityFile "{state}/key"\nIdentitiesOnly yes\nBatchMode yes\nConnectTimeout 10\n'
        f'UserKnownHostsFile "{state}/known_hosts"\nStrictHostKeyChecking yes\nLogLevel ERROR\n'
    )
    booted = "systemctl is-system-running | grep -qE 'running|degraded'"
    deadline = time.monotonic() + patience
    while not succeeds("ssh", "-F", state / "ssh_config", name, booted):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.5)
    return True


def remove(name: str) -> None:
    run(*PODMAN, "rm", "--force", "--ignore", "--volumes", "--time=0", container(name))
    if (STATE / name).exists():
        shutil.rmtree(STATE / name)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("name")
@click.option("--release", default=debian.SUITE, show_default=True)
@click.option("--mirror", default=debian.MIRROR, show_default=True)
def up(name: str, release: str, mirror: str) -> None:
    """Reuse the host if it answers, or else start a new one."""
    alive = (STATE / name / "key").exists() and succeeds(*PODMAN, "exec", container(name), "true")
    if alive and connect(name, patience=5):
        click.echo(f"==> Reusing the disposable host {name}")
        return
    remove(name)
    create(name, image(release, mirror))
    if not connect(name, patience=120):
        raise click.ClickException(
            f"the host does not answer on SSH; see `podman exec {container(name)} journalctl`"
        )


@main.command()
@click.argument("name")
def down(name: str) -> None:
    """Remove one host."""
    remove(name)


@main.command()
def clean() -> None:
    """Remove this checkout's hosts, and those of checkouts that no longer exist."""
    if shutil.which("podman"):
        for entry in json.loads(run(*PODMAN, "ps", "--all", "--format=json") or "[]"):
            owner = (entry["Labels"] or {}).get(LABEL)
            if owner and (owner == str(CHECKOUT) or not succeeds(*SUDO, "test", "-e", owner)):
                click.echo(f"==> Removing {entry['Names'][0]}")
                run(*PODMAN, "rm", "--force", "--volumes", "--time=0", entry["Id"])
    if STATE.exists():
        shutil.rmtree(STATE)


if __name__ == "__main__":
    main()
