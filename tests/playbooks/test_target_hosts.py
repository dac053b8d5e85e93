"""`testbed_hosts` and the tags, through the real ansible-playbook. Nothing here connects."""

import re

import pytest
from conftest import ROOT
from driving import Lab
from ruamel.yaml import YAML

from testbed.planning import preview

# The host `web` has a mistake that would stop every playbook.
SHARED = """
[lab]
a
b
[office]
web testbed_pins=nonsense
[all:vars]
ansible_host=127.0.0.1
ansible_port=1
"""


def check_input(tmp_path, *options, extra="", **variables):
    (tmp_path / "hosts").write_text(SHARED + extra)
    return Lab(tmp_path / "hosts", tmp_path).play("stages/input", *options, **variables).output


def in_recap(output):
    return set(re.findall(r"^(\w+) +: ok=", output, re.M)) - {"localhost"}


def test_without_it_every_host_is_checked(tmp_path):
    assert "unknown pin set 'nonsense'" in check_input(tmp_path, expect=2)


def test_on_the_command_line(tmp_path):
    assert in_recap(check_input(tmp_path, testbed_hosts="lab")) == {"a", "b"}


def test_in_the_inventory(tmp_path):
    assert in_recap(check_input(tmp_path, extra="testbed_hosts=lab")) == {"a", "b"}


def test_a_limit_does_not_lead_outside_the_inventorys_value(tmp_path):
    output = check_input(tmp_path, "--limit=a,web", extra="testbed_hosts=lab", expect=2)
    assert "the play also has web" in output
    assert "nonsense" not in output


@pytest.mark.parametrize("pattern", ["lba", ""])
def test_a_value_that_matches_no_host_is_no_success(tmp_path, pattern):
    output = check_input(tmp_path, testbed_hosts=pattern, expect=2)
    assert f"'{pattern}' matches no host" in output
    assert in_recap(output) == set()


def test_the_command_plan_keeps_to_the_inventorys_value(tmp_path):
    (tmp_path / "hosts").write_text(SHARED + "testbed_hosts=lab")
    assert preview.describe("quick", tmp_path / "hosts", None).startswith("On a, b\n")


def test_every_play_aims_at_the_same_hosts():
    files = ROOT.glob("playbooks/**/*.yml")
    plays = [play for path in files for play in YAML(typ="safe").load(path) if "hosts" in play]
    (pattern,) = {play["hosts"] for play in plays} - {"localhost"}
    assert "testbed_hosts" in pattern


def test_the_manual_lists_the_tags_of_the_playbooks(tmp_path):
    (tmp_path / "hosts").write_text(SHARED)
    lab = Lab(tmp_path / "hosts", tmp_path)
    output = "".join(lab.play(name, "--list-tags").output for name in ("site", "reset"))
    tags = re.findall(r"\w+", " ".join(re.findall(r"TASK TAGS: (.*)", output)))
    table = (ROOT / "docs/roles.md").read_text().partition("## Tags")[2].partition("\n## ")[0]
    cells = " ".join(re.findall(r"^\| (`.*?) \|", table, re.M))
    assert {*tags} == {"always", *re.findall(r"\w+", cells)}
