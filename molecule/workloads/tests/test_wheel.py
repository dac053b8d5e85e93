"""The wheel in an empty environment, used from a folder that has nothing of the checkout."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from driving import ROOT, Outcome
from ruamel.yaml import YAML

UV = Path(sys.executable).with_name("uv")
SUITE = "stacks: native\nrepetitions: 1\nwarmup: 0\nworkloads: lifecycle"
TMPFS = "/var/lib/testbed/tmpfs"
CONFIGURATION = (
    f"dpkg-query --show; cat /etc/fstab; findmnt {TMPFS}; "
    "find /etc/docker /opt/testbed -printf '%p %T@\\n' 2>&1 | sort"
)


def run(*argv, cwd, succeeds=True, **variables):
    plain = {key: value for key, value in os.environ.items() if not key.startswith("ANSIBLE_")}
    plain.pop("PYTHONPATH", None)
    result = subprocess.run(
        argv,
        cwd=cwd,
        env={**plain, **variables},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert (result.returncode == 0) == succeeds, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout if succeeds else result.stdout + result.stderr


def install(source, folder):
    """At the locked versions, so that no one's new release decides this test."""
    locked = folder / "locked.txt"
    run(UV, "export", "--frozen", "--no-emit-project", "--no-hashes", "-o", locked, cwd=ROOT)
    run(UV, "venv", "--python", sys.executable, "env", cwd=folder)
    run(UV, "pip", "install", "--python", "env", "--constraint", locked, source, cwd=folder)
    return folder / "env/bin"


def listing(programs):
    (packages,) = programs.parent.glob("lib/*/site-packages")
    found = (*packages.glob("testbed/**/*"), *packages.glob("ansible_collections/testbed/**/*"))
    return {path.relative_to(packages) for path in found if "__pycache__" not in path.parts}


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    # By way of the source archive.
    run(UV, "build", "--out-dir", folder, cwd=ROOT)
    return install(*folder.glob("*.whl"), folder)


def test_the_wheel_runs_the_main_job_from_any_folder(programs, tmp_path):
    assert "lab/hosts.yml" in run(programs / "testbed", "init", "lab", cwd=tmp_path)
    assert "cells" in run(programs / "testbed", "plan", "quick", cwd=tmp_path)
    inventory, state = YAML().load(tmp_path / "lab/hosts.yml"), ROOT / ".hosts/workloads"
    inventory["all"]["hosts"] = {
        "workloads": {
            "ansible_port": int((state / "port").read_text()),
            "ansible_ssh_common_args": f"-F '{state}/ssh_config'",
        }
    }
    inventory["all"]["vars"].update(
        testbed_suite="suite.yml",
        testbed_pins="debian13",
        testbed_kvm=False,
        testbed_tuning={},
        testbed_cache_dir=str(ROOT / ".hosts/cache"),
    )
    YAML().dump(inventory, tmp_path / "lab/hosts.yml")
    (tmp_path / "suite.yml").write_text(SUITE)
    site = (programs / "ansible-playbook", "testbed.runtimes.site", "-i", "lab")
    assert f"Results: {tmp_path}/results/" in run(*site, cwd=tmp_path)
    run(programs / "testbed", "verify", "results/latest", cwd=tmp_path)
    assert json.loads((tmp_path / "results/latest/summary.json").read_text())["counts"]["ok"] == 1


def test_the_public_roles_work_in_the_manuals_playbook(programs, machine, tmp_path):
    playbook = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/roles.md").read_text(), re.S)[1]
    (tmp_path / "mine.yml").write_text(playbook)
    state = ROOT / ".hosts/workloads"
    host = {
        "ansible_port": int((state / "port").read_text()),
        "ansible_ssh_common_args": f"-F '{state}/ssh_config'",
        "ansible_pipelining": True,
        "testbed_cache_dir": str(tmp_path / "cache"),
    }
    YAML().dump({"all": {"hosts": {"workloads": host}}}, tmp_path / "hosts.yml")

    def play(*options):
        argv = (programs / "ansible-playbook", "mine.yml", "-i", "hosts.yml", *options)
        return Outcome(run(*argv, cwd=tmp_path), None)

    # So that there is something to change, whatever other tests have provisioned.
    machine.check_output(f"! mountpoint -q {TMPFS} || umount {TMPFS}")
    before = machine.check_output(CONFIGURATION)
    checked = play("--check", "--diff")
    assert checked.changed > 0
    assert TMPFS in checked.output
    assert machine.check_output(CONFIGURATION) == before
    assert play().changed > 0
    assert play().changed == 0
    assert "size=65536k" in machine.mount_point(TMPFS).options
    assert "testbed-gvisor" in machine.check_output("docker info")
    assert "crun version" in machine.check_output("/opt/testbed/components/crun/*/crun --version")
    assert not list(tmp_path.glob("cache/images/*"))
    assert not (tmp_path / "results").exists()


def test_ansible_knows_the_installed_collections_version_and_documentation(programs, tmp_path):
    version = YAML().load(ROOT / "galaxy.yml")["version"]
    listed = run(programs / "ansible-galaxy", "collection", "list", "--format=json", cwd=tmp_path)
    assert {"version": version} in [
        found.get("testbed.runtimes") for found in json.loads(listed).values()
    ]
    entries = run(programs / "ansible-doc", "--list", "testbed.runtimes", cwd=tmp_path)
    assert "testbed.runtimes.plan" in entries
    assert "UNDOCUMENTED" not in entries


def test_a_git_url_installs_the_same_files(programs, tmp_path):
    """Those of the last commit."""
    assert listing(install(f"git+{ROOT.as_uri()}", tmp_path)) == listing(programs)


@pytest.fixture(scope="module")
def collections(programs, tmp_path_factory):
    """A collections path with the collection as ansible-galaxy builds and installs it."""
    folder, galaxy = tmp_path_factory.mktemp("galaxy"), programs / "ansible-galaxy"
    run(galaxy, "collection", "build", ROOT, cwd=folder)
    there = {"cwd": folder, "ANSIBLE_COLLECTIONS_PATH": str(folder / "collections")}
    run(galaxy, "collection", "install", "--offline", "--force", *folder.glob("*.tar.gz"), **there)
    run(galaxy, "collection", "verify", "--offline", "testbed.runtimes", **there)
    return folder / "collections"


def preflight(programs, collections, **options):
    inventory = ROOT / "molecule/workloads/inventory.yml"
    argv = (programs / "ansible-playbook", "testbed.runtimes.preflight", "-i", inventory, "-vv")
    return run(*argv, cwd=collections.parent, ANSIBLE_COLLECTIONS_PATH=str(collections), **options)


def test_galaxys_collection_works_beside_the_wheel(programs, collections):
    output = preflight(programs, collections)
    assert f"{collections}/ansible_collections/testbed/runtimes/roles" in output
    assert "suite smoke; pin set gvisor-go" in output


def test_galaxys_collection_alone_fails_and_names_the_missing_package(collections, tmp_path):
    """The manual says that it needs the wheel."""
    output = preflight(install("ansible-core", tmp_path), collections, succeeds=False)
    assert "No module named 'testbed'" in output
