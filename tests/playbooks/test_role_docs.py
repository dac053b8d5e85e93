"""The roles' argument specs, defaults and READMEs agree with each other and with the code."""

import re

import pytest
from conftest import ROOT
from ruamel.yaml import YAML

from tools import role_docs

SPECS = role_docs.public_specs()
SHARED = YAML(typ="safe").load(ROOT / "roles/testbed/defaults/main.yml")


def test_the_manual_lists_exactly_the_public_roles():
    listed = re.findall(r"^\| \[`(\w+)`\]", (ROOT / "docs/roles.md").read_text(), re.M)
    assert {*listed} == {*SPECS}
    assert {*SPECS} == {"runtimes", "storage", "kvm", "raspberry_pi", "benchmark", "reset"}


def test_the_readmes_and_defaults_are_current():
    stale = [str(path) for path, text in role_docs.files().items() if path.read_text() != text]
    assert stale == [], "run `make variables`"


@pytest.mark.parametrize("role", SPECS)
def test_a_variable_has_one_default_and_one_type_in_all_roles(role):
    defaults = YAML(typ="safe").load(ROOT / f"roles/{role}/defaults/main.yml")
    for name, option in SPECS[role]["options"].items():
        assert defaults[name] == option.get("default")
        if not name.startswith(f"{role}_"):
            assert defaults[name] == SHARED[name], name
            assert option["type"] == SPECS["benchmark"]["options"][name]["type"], name


def test_the_role_benchmark_documents_every_variable_of_a_run():
    # testbed_run is for the playbooks that act on an earlier run.
    assert SHARED.keys() - SPECS["benchmark"]["options"].keys() == {"testbed_run"}
