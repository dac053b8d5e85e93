"""Bad input through the real ansible-playbook. Each case ends before any connection."""

import shutil

import pytest
from conftest import ROOT
from driving import Lab
from ruamel.yaml import YAML

from testbed.planning import settings
from tools.variables import page


def refusal(inventory, tmp_path, **variables):
    output = Lab(inventory, tmp_path).play("site", expect=2, **variables).output
    assert "Check the hosts" not in output
    (message,) = [line for line in output.splitlines() if "error" in line.lower()]
    return message


@pytest.fixture
def inventory(tmp_path):
    folder = tmp_path / "inventory"
    (folder / "group_vars").mkdir(parents=True)
    (folder / "hosts").write_text("a\nb\n[all:vars]\nansible_host=127.0.0.1\nansible_port=1\n")
    return folder


def test_the_unedited_lab_says_once_which_file_to_edit(tmp_path):
    assert f"edit {ROOT}/inventories/lab/hosts.yml" in refusal("inventories/lab", tmp_path)


def test_a_half_edited_lab_stops_too(tmp_path):
    shutil.copytree(ROOT / "inventories/lab", tmp_path / "lab")
    hosts = tmp_path / "lab/hosts.yml"
    hosts.write_text(hosts.read_text().replace("host: CHANGE_ME", "host: 127.0.0.1"))
    assert f"edit {hosts}" in refusal(tmp_path / "lab", tmp_path)


@pytest.mark.parametrize(
    ("line", "key", "nearest"),
    [
        ("testbed_siute: quick", "testbed_siute", "testbed_suite"),
        ("testbed_suite: quik", "testbed_suite", "quick"),
        ("testbed_pins: debain13", "testbed_pins", "debian13"),
        ("testbed_tuning: {govenor: x}", "testbed_tuning.govenor", "governor"),
        ("testbed_storage: {nmve: {}}", "testbed_storage.nmve", "nvme"),
    ],
)
def test_an_inventorys_mistake_names_file_key_and_nearest(inventory, tmp_path, line, key, nearest):
    (inventory / "group_vars/all.yml").write_text(f"---\n{line}\n")
    message = refusal(inventory, tmp_path)
    assert f"{inventory}/group_vars/all.yml:2: {key}: unknown" in message
    assert f"the nearest is '{nearest}'" in message


def test_a_mistake_on_the_command_line(inventory, tmp_path):
    assert "the command line (-e): testbed_pin:" in refusal(inventory, tmp_path, testbed_pin="x")


def test_hosts_cannot_differ_in_their_suite(inventory, tmp_path):
    hosts = inventory / "hosts"
    hosts.write_text(hosts.read_text().replace("b\n", "b testbed_suite=quick\n", 1))
    assert "testbed_suite differs between a and b" in refusal(inventory, tmp_path)


def test_an_empty_inventory_is_no_success(tmp_path):
    (tmp_path / "hosts.yml").write_text("all:\n  hosts: {}\n")
    assert "has no hosts" in refusal(tmp_path / "hosts.yml", tmp_path)


def test_defaults_specs_code_and_docs_name_the_same_variables():
    defaults = YAML(typ="safe").load(ROOT / "roles/testbed/defaults/main.yml")
    specs = YAML(typ="safe").load(ROOT / "roles/testbed/meta/argument_specs.yml")
    defaults["testbed_hosts"] = None
    options = specs["argument_specs"]["main"]["options"]
    assert {name: option.get("default") for name, option in options.items()} == defaults
    assert set(defaults) == set(settings.VARIABLES)
    assert (ROOT / "docs/variables.md").read_text() == page(), "run `make variables`"
