"""Endless files, mistaken inventories and terminals without Unicode give a clear message."""

import json
import re
import subprocess
from subprocess import CompletedProcess

import pytest
from click.testing import CliRunner
from runs import cli

from testbed.cli import main
from testbed.config import bounded_files
from testbed.host.common.errors import Refusal


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("parse fio", "larger than 64 MiB, or has no end"),
        ("summarize", "larger than 64 MiB, or has no end"),
        ("plan", "not a regular file"),
        ("plan -i", "neither a regular file nor a folder"),
    ],
)
def test_an_endless_file_is_refused(command, message):
    assert message in cli(*command.split(), "/dev/zero", status=1).stderr


def test_a_regular_file_is_limited_only_by_line(tmp_path, monkeypatch):
    monkeypatch.setattr(bounded_files, "LIMIT", 4)
    (tmp_path / "a").write_text("one\ntwo\nthree\n")
    lines = bounded_files.lines(tmp_path / "a")
    assert [next(lines), next(lines)] == [b"one\n", b"two\n"]
    with pytest.raises(Refusal, match="has a line of over"):
        next(lines)


def test_what_the_terminal_cannot_show_is_escaped(tmp_path):
    suite = "stacks: native\nworkloads: {name: command, params: {argv: echo é 速}}"
    (tmp_path / "a.yml").write_text(suite, encoding="utf-8")
    result = CliRunner(charset="latin1").invoke(main, ["plan", str(tmp_path / "a.yml")])
    assert result.exit_code == 0
    assert r"echo 'é' '\u901f'" in result.stdout


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"testbed_budgte": "5min"}, "the nearest is 'testbed_budget'"),
        ({"TESTBED_SCALE": 0.5}, "the nearest is 'testbed_scale'"),
        ({"testbed_storage": '{"nvme": {}}'}, "an INI file give only text"),
        ({"testbed_storage": "{{ disks }}"}, "testbed_storage is a template"),
        ({"testbed_components": 7}, "expected `key: value` pairs"),
        ({"testbed_hosts": 7}, "put it in quotes"),
        ({"testbed_suite": ""}, "testbed_suite: the value is missing"),
        ({"testbed_suite": "quick."}, "testbed_suite: unknown suite 'quick.'"),
        ({"testbed_budget": 0}, "not a time above zero"),
    ],
)
def test_plan_does_not_pass_over_an_inventorys_mistake(tmp_path, monkeypatch, variables, message):
    """The listing of `ansible-inventory` is a fake, since the real one takes a second each time."""
    variables = {"testbed_suite": str(tmp_path / "a.yml"), **variables}
    listing = json.dumps({"all": {"hosts": ["a"]}, "_meta": {"hostvars": {"a": variables}}})
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: CompletedProcess([], 0, listing))
    (tmp_path / "a.yml").write_text("stacks: native\nworkloads: {name: dd, storage: own}")
    assert message in cli("plan", "-i", tmp_path, status=1).stderr


@pytest.mark.parametrize(
    ("name", "indent", "cause"),
    [("a.yml", "\t", r"(?is)tabs.*a\.yml:2"), ("a.YML", " ", r"only if its name ends in \.yml")],
)
def test_an_inventory_that_ansible_cannot_read_names_the_cause(tmp_path, name, indent, cause):
    (tmp_path / name).write_text(f"all:\n{indent}hosts: {{a: }}\n")
    assert re.search(cause, cli("plan", "-i", tmp_path / name, status=1).stderr)
