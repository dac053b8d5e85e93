"""What an operator sees for a wrong argument. One real playbook runs all cases, on localhost."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT

SECRET = "hunter2"
MIRROR = f"https://me:{SECRET}@mirror.invalid/debian"
REPORT = {"folder": "none", "must_be_whole": True, "strict": False, "failed_steps": []}
BUILD = {"recipe": {}, "mirror": MIRROR, "snapshot": False}
# For each case: the plugin, its arguments, and what the output has to say.
CASES = {
    "misspelt": (
        "cache_room",
        {"cachedir": "/", "missing": []},
        "missing required arguments: cache_dir\n"
        "unsupported arguments: cachedir. Supported parameters include: cache_dir, missing.\n"
        "See `ansible-doc testbed.runtimes.cache_room`.",
    ),
    "former name": ("agree_input", {"checkd": {}}, "ansible-doc testbed.runtimes.validate_inputs"),
    "takes none": ("keepalive", {"interval": 5}, "unsupported arguments: interval"),
    "list for text": ("run_status", {"run": [SECRET]}, "argument 'run' must be a string"),
    "null": ("cache_room", {"cache_dir": None, "missing": []}, "'cache_dir' must not be null"),
    "number for dict": ("validate_inputs", {"checked": 1}, "argument 'checked' is of type int"),
    "URL for number": (
        "run_follow",
        {"results_dir": "none", "patience": MIRROR},
        "argument 'patience' is of type str",
    ),
    "module, misspelt": ("existing_paths", {"paths": [], "pathz": []}, "module: pathz"),
    "module, nested": ("existing_paths", {"paths": [{"a": 1}]}, "must be a list of strings"),
    "routed module": ("image_build", {**BUILD, "snapshot": "maybe"}, "argument 'snapshot'"),
    "router": ("with_progress", {}, "only runs other modules"),
    "check mode": ("run_report", REPORT, "skipping: [localhost]"),
    "no_log": ("read_input", {"bundlin": SECRET}, "the output has been hidden"),
}


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """What the playbook printed for each case."""
    folder = tmp_path_factory.mktemp("arguments")
    tasks = [
        {
            "block": [
                {"name": case, f"testbed.runtimes.{name}": given, "no_log": case == "no_log"}
            ],
            "rescue": [{"ansible.builtin.meta": "noop"}],
        }
        for case, (name, given, _) in CASES.items()
    ]
    play = {"hosts": "localhost", "gather_facts": False, "connection": "local", "tasks": tasks}
    (folder / "wrong.yml").write_text(json.dumps([play], indent=1))
    program = Path(sys.executable).with_name("ansible-playbook")
    done = subprocess.run(
        [program, "--check", "-i", "localhost,", folder / "wrong.yml"],
        cwd=ROOT,
        env={
            **os.environ,
            "ANSIBLE_NOCOLOR": "1",
            "ANSIBLE_DISPLAY_SKIPPED_HOSTS": "1",
            "ANSIBLE_PYTHON_INTERPRETER": sys.executable,
            "ANSIBLE_REMOTE_TMP": str(folder),
        },
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout
    return dict(part.split("]", 1) for part in done.stdout.split("\nTASK [")[1:])


@pytest.mark.parametrize("case", CASES)
def test_the_output_names_the_mistake_and_no_secret(case, outputs):
    assert CASES[case][2] in outputs[case]
    assert SECRET not in outputs[case]
