"""The former names of renamed action plugins still run the same plugins."""

import json
import os
import subprocess
import sys
from pathlib import Path

from conftest import ROOT
from ruamel.yaml import YAML

# The actions of release 0.1.0, which must all stay usable.
RELEASED = """
    agree_input bundle_write image_cache interpreter patient plan read_input run_create run_fetch
    run_find run_follow run_report run_start run_status run_stop supply
""".split()  # noqa: SIM905
ROUTING = YAML(typ="safe").load(ROOT / "meta/runtime.yml")["plugin_routing"]


def exists(name):
    return (ROOT / f"plugins/action/{name.removeprefix('testbed.runtimes.')}.py").is_file()


def test_each_released_action_exists_or_is_redirected():
    assert [name for name in RELEASED if not exists(name) and name not in ROUTING["action"]] == []


def test_each_route_leads_to_an_action():
    targets = [route["redirect"] for route in ROUTING["action"].values()]
    targets += [route["action_plugin"] for route in ROUTING["modules"].values()]
    assert [name for name in targets if not exists(name)] == []
    assert [name for name in ROUTING["action"] if exists(name)] == []


def test_a_playbook_can_use_the_former_names(tmp_path):
    missing = {"url": "https://example.org/a", "cause": "404", "mirrored": False, "packaged": False}
    tasks = [
        {"testbed.runtimes.supply_advice": {"missing": [missing]}},
        {"testbed.runtimes.agree_input": {"checked": {"a": {"problem": "the suite is invalid"}}}},
    ]
    playbook = tmp_path / "old.yml"
    playbook.write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    done = subprocess.run(
        [Path(sys.executable).with_name("ansible-playbook"), "-i", "localhost,", playbook],
        cwd=ROOT,
        env={**os.environ, "ANSIBLE_NOCOLOR": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert "These files could not be downloaded" in done.stdout, done.stderr
    assert "error [localhost]: the suite is invalid" in done.stdout
