"""Whose unfinished install it is. The real dpkg-query reads a database made for the test."""

import json
import subprocess
import sys

import pytest

from testbed.host.common import paths
from testbed.host.common.errors import Refusal
from testbed.host.provision import apt, dpkg

OPEN = {"transaction": {"added": ["podman"], "upgraded": ["libc6"]}, "packages": {"podman": None}}
CLOSED = {**OPEN, "transaction": {"added": [], "upgraded": []}}
OLDER = {"packages": {"podman": None}}


@pytest.fixture
def host(tmp_path, monkeypatch):
    def make(ledger, states):
        (tmp_path / "ledger.json").write_text(json.dumps(ledger))
        (tmp_path / "status").write_text(
            "".join(
                f"Package: {name}\nStatus: install ok {state}\nVersion: 1\nArchitecture: all\n"
                "Maintainer: none\nDescription: none\n"
                + ("Triggers-Pending: x\n\n" if state == "triggers-pending" else "\n")
                for name, state in states.items()
            )
        )

    for folder in ("info", "updates"):
        (tmp_path / folder).mkdir()
    (tmp_path / "info/man-db.triggers").write_text("interest-noawait /usr/share/man\n")
    monkeypatch.setitem(paths.ENVIRONMENT, "DPKG_ADMINDIR", str(tmp_path))
    monkeypatch.setattr(dpkg, "_DATABASE", tmp_path)
    monkeypatch.setattr(paths, "LEDGER", tmp_path / "ledger.json")
    return make


@pytest.mark.parametrize(
    ("ledger", "states"),
    [
        (OPEN, {"podman": "half-configured"}),
        (OPEN, {"podman": "unpacked", "libc6": "half-installed"}),
        (OPEN, {"podman": "installed", "man-db": "half-configured"}),
        (OLDER, {"podman": "unpacked", "man-db": "triggers-pending"}),
    ],
)
def test_our_own_would_be_repaired(host, ledger, states):
    host(ledger, states)
    packages = apt.Apt(check=True)
    assert packages.repair()[0].startswith("finish the interrupted install")
    packages.require_clean()


@pytest.mark.parametrize(
    ("ledger", "name", "state"),
    [
        ({}, "sl", "unpacked"),
        (OLDER, "sl", "unpacked"),
        (OPEN, "sl", "half-configured"),
        (OPEN, "man-db", "unpacked"),
        (CLOSED, "man-db", "half-configured"),
        # The operator's upgrade of a package that the testbed once installed.
        (CLOSED, "podman", "unpacked"),
    ],
)
def test_anyone_elses_is_named(host, ledger, name, state):
    host(ledger, {name: state})
    packages = apt.Apt(check=True)
    assert packages.repair() == []
    with pytest.raises(Refusal, match=f"outside the testbed.* {name} is {state};.*--configure -a"):
        packages.add("install", "crun")


def test_a_journal_that_dpkg_left_is_named_too(host, tmp_path):
    host(OLDER, {"podman": "installed"})
    assert not dpkg.interrupted()
    (tmp_path / "updates/0000").touch()
    with pytest.raises(Refusal, match="dpkg was interrupted"):
        apt.Apt(check=True).require_clean()


def test_an_install_that_is_still_running_is_waited_for(host, tmp_path):
    host({}, {"sl": "unpacked"})
    install = (
        "import fcntl, time; lock = open('lock-frontend', 'w'); fcntl.lockf(lock, fcntl.LOCK_EX); "
        "print(flush=True); time.sleep(1); open('status', 'w').close()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", install], cwd=tmp_path, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        assert not dpkg.interrupted()
