"""Components from downloads. A loopback server has Debian's builds under the upstream paths."""

import pytest
from click.testing import CliRunner
from containers import take
from driving import ROOT, own_download_cache
from serving import serve

from testbed.cli import main

ONCE = "repetitions: 1\nwarmup: 0\nworkloads: lifecycle\n"
DOCKER = "docker dockerd containerd containerd-shim-runc-v2 runc"
CRUN = "/opt/testbed/components/crun/1.21/crun"


@pytest.fixture(scope="module")
def mirror(tmp_path_factory, machine, arch):
    folder = tmp_path_factory.mktemp("mirror")
    releases = folder / "github.com/opencontainers/runc/releases/download"
    take("cat /usr/bin/runc", releases / f"v1.1.15-web/runc.{arch}")
    take(
        f"tar -ch --transform='s|.*/|docker/|' $(which {DOCKER}) 2>/dev/null | gzip -1",
        folder
        / f"download.docker.com/linux/static/stable/{machine.system_info.arch}/docker-26.tgz",
    )
    with serve(folder) as served:
        yield served


@pytest.fixture
def pin(tmp_path, mirror, arch):
    def record(*arguments):
        options = ["--into", tmp_path / "pins.yml", "--cache-dir", tmp_path / "elsewhere"]
        options += ["--arch", arch, "--mirror", mirror[0]]
        result = CliRunner().invoke(main, ["pin", *arguments, *map(str, options)])
        assert result.exit_code == 0, result.output
        return ["-e", f"@{tmp_path}/pins.yml", "-e", f"testbed_download_mirror={mirror[0]}"]

    return record


@pytest.fixture
def crun(lab, machine):
    """The path of the pinned crun, which suite.yml does not provision."""
    if not machine.file(CRUN).exists:
        lab.play("provision", suite=f"stacks: podman/crun\n{ONCE}")
    return CRUN


def test_a_wrong_digest_stops_before_anything_is_installed(lab, mirror, arch):
    url = f"{mirror[0]}/github.com/opencontainers/runc/releases/download/v1.1.15-web/runc.{arch}"
    wrong = {"crun": {"version": "9", "url": url, "digests": {arch: "sha256:" + "0" * 64}}}
    outcome = lab.play(
        "site", suite=f"stacks: podman/crun\n{ONCE}", testbed_components=wrong, expect=2
    )
    assert "is pinned to sha256:000" in outcome.output
    assert outcome.changed == 0


def test_versions_and_engines_run_side_by_side(lab, machine, mirror, pin, crun, tmp_path):
    take(f"cat {crun}", tmp_path / "crun")
    pin("runc", "1.1.15-web")
    pin("mine", "1", "--file", str(tmp_path / "crun"), "--program", "crun")
    options = pin("docker", "26")
    variables = {
        "suite": f"stacks: [podman/runc, podman/mine, podman/crun, docker/runc]\n{ONCE}",
        "testbed_variants": {"mine": {"runtime": "mine", "isolation": "shared-kernel"}},
        "testbed_cache_dir": own_download_cache(tmp_path),
    }
    theirs = "systemctl show docker -p MainPID; cat /etc/docker/daemon.json; ip -br link"
    before = machine.check_output(theirs)
    mirror[1].clear()

    outcome = lab.play("site", *options, **variables)
    assert len(outcome.samples(status="ok")) == 4
    stacks = outcome.host()["stacks"]
    assert [stacks[name]["runtime"]["path"].partition("components/")[2] for name in stacks] == [
        "runc/1.1.15-web/runc",
        "mine/1/crun",
        "crun/1.21/crun",
        "runc/1.1.15-web/runc",
    ]
    assert stacks["docker/runc"]["engine"]["path"].endswith("components/docker/26/docker/dockerd")
    assert machine.file("/opt/testbed/components/runc/1.1.15/runc").exists
    assert machine.check_output(theirs) == before

    assert lab.play("provision", *options, **variables).changed == 0
    # For each file, its size and then the file.
    assert len(mirror[1]) == 4


def test_a_runtime_that_changes_during_a_run_spoils_its_samples(lab, machine, crun):
    suite = "stacks: [podman/crun, native]\nrepetitions: 8\nwarmup: 0\n"
    suite += "workloads: {name: command, params: {argv: sleep 1}}"
    with lab.start("site", suite=suite) as process:
        assert any("left: podman/crun ok" in line for line in process.stdout)
        machine.check_output(f"cp {crun} {crun}.new; echo >>{crun}.new; mv {crun}.new {crun}")
        assert "no longer had its pinned programs" in process.stdout.read()
    outcome = lab.play("collect", expect=2)
    statuses = [sample["status"] for sample in outcome.samples(stack="podman/crun")]
    assert statuses == sorted(statuses)
    assert set(statuses) == {"ok", "rejected"}
    assert {sample["status"] for sample in outcome.samples(stack="native")} == {"ok"}

    (skipped,) = lab.play("benchmark", suite=f"stacks: [podman/crun]\n{ONCE}", expect=2).samples()
    assert "differs from its pin" in skipped["reason"]
    assert lab.play("provision", suite=suite).changed == 1


def test_a_held_apt_lock_is_waited_for(lab, machine):
    """The lock is released only after apt has failed twice to take it, however slow the host."""
    hold, report = (ROOT / "molecule/shared/hold_apt_lock.py").read_text(), "/run/apt-was-refused"
    # So that there is something to install.
    machine.check_output(f"rm -rf /opt/testbed/components/virtiofsd {report}")
    machine.check_output("printf %%s %s >/run/hold_apt_lock.py", hold)
    machine.check_output(
        "systemd-run --unit=apt-lock python3 /run/hold_apt_lock.py /var/lib/apt/lists/lock "
        + report
    )
    try:
        lab.play("provision", suite=f"stacks: native\n{ONCE}", testbed_kvm=True)
    finally:
        # It has ended by itself, unless the test fails.
        machine.run("systemctl stop apt-lock")
    assert machine.file(report).exists
    assert "1.13" in machine.check_output("/opt/testbed/components/virtiofsd/*/virtiofsd --version")
    assert not machine.file("/etc/modules-load.d/testbed.conf").exists
