"""What all test hosts share: keys, port and SSH configuration, under .hosts/NAME."""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import time
from pathlib import Path

import click

CHECKOUT = Path(__file__).resolve().parents[1]
STATE = CHECKOUT / ".hosts"
USER = "tester"
SUDO = [] if os.geteuid() == 0 else ["sudo"]

# debugfs, sfdisk and mkfs are not on every user's path.
os.environ["PATH"] += ":/usr/sbin:/sbin"

PACKAGES = ("systemd", "systemd-sysv", "dbus", "openssh-server", "python3", "sudo", "procps")
OPTIONS = (
    "--variant=apt",
    f'--customize-hook=chroot "$1" useradd --create-home --password "*" {USER}',
    f'--customize-hook=echo "{USER} ALL=(ALL) NOPASSWD: ALL" >"$1/etc/sudoers.d/{USER}"',
    '--customize-hook=rm "$1"/etc/ssh/ssh_host_*',
    # The keyring that the build used is not at that path inside.
    "--customize-hook=sed -i 's/\\[signed-by=[^]]*\\] //' \"$1/etc/apt/sources.list\"",
    '--customize-hook=printf "%s\\n" "HostKey /etc/ssh/disposable" "PasswordAuthentication no" '
    '"AuthorizedKeysFile /etc/ssh/authorized" >"$1/etc/ssh/sshd_config.d/disposable.conf"',
)


def run(*argv: str | Path) -> str:
    """Run a command and return its output. If it fails, the tool ends with an error."""
    result = subprocess.run(argv, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode:
        raise click.ClickException(f"`{' '.join(map(str, argv)):.200}` failed; its error is above")
    return result.stdout.strip()


def succeeds(*argv: str | Path) -> bool:
    result = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    return result.returncode == 0


def short_hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:10]


def make_keys(name: str) -> dict[Path, str]:
    """Make the host's folder and keys, and return where on the host each key file goes."""
    state = STATE / name
    state.mkdir(mode=0o700, parents=True)
    for key in ("key", "host_key"):
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "disposable", "-f", state / key)
    (state / "known_hosts").write_text(f"{name} {(state / 'host_key.pub').read_text()}")
    (state / "key.pub").chmod(0o644)
    return {state / "host_key": "/etc/ssh/disposable", state / "key.pub": "/etc/ssh/authorized"}


def connect(name: str, port: str, timeout: float) -> bool:
    """Write the host's SSH configuration, and wait until it has booted."""
    state = STATE / name
    (state / "port").write_text(port)
    (state / "ssh_config").write_text(
        f"HostName 127.0.0.1\nPort {port}\nUser {USER}\nHostKeyAlias {name}\n"
        f'IdentityFile "{state}/key"\nIdentitiesOnly yes\nBatchMode yes\nConnectTimeout 30\n'
        f'UserKnownHostsFile "{state}/known_hosts"\nStrictHostKeyChecking yes\nLogLevel ERROR\n'
    )
    booted = "systemctl is-system-running | grep -qE 'running|degraded'"
    deadline = time.monotonic() + timeout
    while not succeeds("ssh", "-F", state / "ssh_config", name, booted):
        if time.monotonic() > deadline:
            return False
        time.sleep(1)
    return True


def forget(name: str) -> None:
    """Delete the host's folder under .hosts."""
    if (STATE / name).exists():
        shutil.rmtree(STATE / name)
