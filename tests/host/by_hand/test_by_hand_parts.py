"""The parts of `testbed-run` that need no engine."""

import io
import os
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from testbed.host.by_hand import main, one_sample, tiny_image
from testbed.host.by_hand.one_command import Relay
from testbed.host.common import paths
from testbed.host.common.errors import Refusal
from testbed.host.engines import wrapper
from testbed.host.runner import skipping


def test_all_after_the_first_dashes_is_the_command():
    options = main.parse(["--timeout", "2m", "native", "--", "ls", "--list", "--", "x"])
    assert (options.stack, options.timeout) == ("native", 120)
    assert options.command == ["ls", "--list", "--", "x"]


@pytest.mark.parametrize(
    "argv", ["", "native", "native uname -a", "--list native", "-- uname", "native --sample {"]
)
def test_a_wrong_command_line_gets_the_usage(argv, capsys):
    with pytest.raises(SystemExit) as ended:
        main.parse(argv.split())
    assert ended.value.code == main.FAILED
    assert "STACK -- COMMAND" in capsys.readouterr().err


def test_only_the_commands_own_output_is_passed_on():
    script = "echo out; echo '@testbed kernel mine' >&2; printf err >&2; exit 3"
    argv = ["bash", *wrapper.untimed(["sh", "-c", script])[1:]]
    done = subprocess.run(argv, capture_output=True)
    assert done.returncode == 3
    stdout, stderr = io.BytesIO(), io.BytesIO()
    relay = Relay(stdout, stderr)
    for length in range(len(done.stderr) + 1):
        relay(done.stdout[:length], done.stderr[:length])
    assert (stdout.getvalue(), stderr.getvalue()) == (b"out\n", b"@testbed kernel mine\nerr")


@pytest.mark.skipif(os.geteuid() != 0, reason="chroot needs root")
def test_the_tiny_image_has_the_libraries_of_its_programs(tmp_path):
    programs = {name: Path(shutil.which(name)) for name in ("bash", "ls")}
    archive = tiny_image.archive(programs)
    assert archive == tiny_image.archive(programs)
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(tmp_path, [member for member in tar if not member.isdev()])
    chroot = [shutil.which("chroot", path=paths.ENVIRONMENT["PATH"]), tmp_path]
    listed = subprocess.check_output([*chroot, paths.SHELL, "-c", "/bin/ls /usr/bin"], text=True)
    assert listed.split() == ["bash", "ls"]


def test_a_replay_writes_to_no_folder_that_provisioning_did_not_make(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "LEDGER", tmp_path / "ledger.json")
    place = {"kind": "folder", "folder": str(tmp_path), "fstype": "other"}
    notes = []
    with pytest.raises(Refusal, match="is not provisioned storage"):
        one_sample.storage_of(place, notes.append)
    paths.LEDGER.write_text(f'{{"folders": {{"{tmp_path}": null}}}}')
    assert one_sample.storage_of(place, notes.append)["folder"] == str(tmp_path)
    assert "the sample ran on other" in notes[0]


def test_a_failed_smoke_container_breaks_its_stack_and_that_stacks_control():
    def skip(name):
        stack = {"name": name, "engine": "podman", "skip": None, "needs_kvm": False}
        return skipping.of_stack({**stack, "components": {}}, {"stack:podman/runc": "why"})

    assert skip("podman/runc") == skip("podman/runc+control") == ("why", True)
    assert skip("podman/crun") is None
