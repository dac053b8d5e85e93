"""Bad input to a public role in an operator's playbook. Each case ends before any connection."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT


def play(tmp_path, role, variables, *options):
    """Run one role, and return the exit status and the output."""
    mine = {"hosts": "all", "gather_facts": False, "vars": variables}
    (tmp_path / "mine.yml").write_text(
        json.dumps([{**mine, "roles": [f"testbed.runtimes.{role}"]}])
    )
    (tmp_path / "hosts").write_text("a ansible_host=127.0.0.1 ansible_port=1\n")
    program = Path(sys.executable).with_name("ansible-playbook")
    done = subprocess.run(
        [program, "-i", tmp_path / "hosts", tmp_path / "mine.yml", *options],
        cwd=ROOT,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    return done.returncode, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("role", "variables", "message"),
    [
        ("runtimes", {"testbed_stack": ["podman/crun"]}, "the nearest is 'testbed_stacks'"),
        ("storage", {"testbed_storage": ["tmpfs"]}, "unable to convert to dict"),
        ("kvm", {"testbed_pins": "debain13"}, "the nearest is 'debian13'"),
        ("raspberry_pi", {"testbed_cgroups": "v3"}, "must be one of: keep, v1, v2"),
        ("benchmark", {"testbed_suite": "quik"}, "the nearest is 'quick'"),
        ("reset", {"testbed_allow_reboot": "perhaps"}, "not a valid boolean"),
    ],
)
def test_a_mistake_is_named_under_the_roles_tag(tmp_path, role, variables, message):
    status, output = play(tmp_path, role, variables, f"--tags={role}")
    assert status == 2, output
    assert message in " ".join(output.split())


def test_resolved_storage_needs_no_variables_and_no_survey(tmp_path):
    status, output = play(tmp_path, "storage", {"storage_places": {}, "testbed_other": 1})
    assert status == 0, output
