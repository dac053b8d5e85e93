"""The real `ansible-doc` shows each module and action, and what it shows is what the code does."""

import importlib
import inspect
import json
import os
import runpy
import subprocess
import sys
from pathlib import Path
from typing import get_args, get_type_hints
from unittest import mock

import pytest
from conftest import ROOT
from ruamel.yaml import YAML

from plugins.module_utils import adapter
from plugins.plugin_utils.arguments import argument_spec

ENTRIES = sorted(path.stem for path in ROOT.glob("plugins/modules/*.py"))
ACTIONS = sorted(path.stem for path in ROOT.glob("plugins/action/*.py"))
MODULES = [name for name in ENTRIES if name not in ACTIONS]
# It passes on the arguments of whichever module it runs.
WITH_ARGUMENTS = [name for name in ACTIONS if name != "with_progress"]


def ansible_doc(*arguments):
    done = subprocess.run(
        [Path(sys.executable).with_name("ansible-doc"), *arguments],
        cwd=ROOT,
        env={**os.environ, "ANSIBLE_NOCOLOR": "1", "PAGER": "cat"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def qualified(names):
    return [f"testbed.runtimes.{name}" for name in names]


@pytest.fixture(scope="module")
def docs():
    found = json.loads(ansible_doc("--json", *qualified(ENTRIES)))
    return {name.rpartition(".")[2]: entry for name, entry in found.items()}


def options(entry):
    return entry["doc"].get("options") or {}


def action(name):
    return importlib.import_module(f"plugins.action.{name}").ActionModule


def normalised(spec):
    """An argument spec without the keys that have no effect or that documentation lacks."""
    result, undocumented = {}, ("no_log", "required_one_of", "mutually_exclusive")
    for name, entry in spec.items():
        result[name] = {key: value for key, value in entry.items() if key not in undocumented}
        result[name].setdefault("required", False)
        if "choices" in entry:
            result[name]["choices"] = sorted(entry["choices"], key=str)
        if "options" in entry:
            result[name]["options"] = normalised(entry["options"])
    return result


def test_the_list_has_every_module_and_action_with_a_description():
    listed = json.loads(ansible_doc("--list", "--json", "testbed.runtimes"))
    assert sorted(listed) == qualified(sorted({*ENTRIES, *ACTIONS}))
    assert [name for name, text in listed.items() if not text or "UNDOCUMENTED" in text] == []


def test_each_entry_can_be_shown_as_text():
    text = ansible_doc(*qualified(ENTRIES))
    assert [name for name in qualified(ENTRIES) if f"> MODULE {name} " not in text] == []


@pytest.mark.parametrize("name", MODULES)
def test_a_module_validates_the_options_that_it_documents(name, docs, monkeypatch):
    # runpy warns about a module that another test has imported.
    monkeypatch.delitem(sys.modules, f"plugins.modules.{name}", raising=False)
    with (
        mock.patch.object(adapter, "AnsibleModule", side_effect=SystemExit) as constructor,
        pytest.raises(SystemExit),
    ):
        runpy.run_module(f"plugins.modules.{name}", run_name="__main__")
    validated = constructor.call_args.kwargs["argument_spec"]
    assert normalised(validated) == normalised(argument_spec(options(docs[name])))


@pytest.mark.parametrize("name", WITH_ARGUMENTS)
def test_an_action_takes_the_options_that_it_documents(name, docs):
    act = action(name).act
    taken = []
    for parameter in list(inspect.signature(act).parameters.values())[1:]:
        assert parameter.default is parameter.empty, "a default belongs in the documentation"
        if parameter.kind is parameter.VAR_KEYWORD:
            (record,) = get_args(get_type_hints(act)[parameter.name])
            taken += get_type_hints(record)
        else:
            taken.append(parameter.name)
    assert sorted(taken) == sorted(options(docs[name]))


@pytest.mark.parametrize("name", ACTIONS)
def test_an_action_documents_whether_check_mode_skips_it(name, docs):
    support = docs[name]["doc"]["attributes"]["check_mode"]["support"]
    assert action(name)._supports_check_mode == (support != "none")


def tasks_in(value):
    """The name and the arguments of each task of this collection, in any YAML data."""
    if isinstance(value, list):
        for item in value:
            yield from tasks_in(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if str(key).startswith("testbed.runtimes."):
                yield key.rpartition(".")[2], item or {}
            else:
                yield from tasks_in(item)


def test_the_examples_and_the_projects_tasks_use_the_documented_options(docs):
    yaml = YAML()
    sources = {name: yaml.load(entry["examples"]) for name, entry in docs.items()}
    assert [name for name, example in sources.items() if not any(tasks_in(example))] == []
    for pattern in ("roles/*/tasks/**/*.yml", "roles/*/handlers/*.yml", "playbooks/**/*.yml"):
        sources.update({path: yaml.load(path) for path in ROOT.glob(pattern)})
    for source, data in sources.items():
        for name, given in tasks_in(data):
            documented = options(docs[name])
            required = {key for key, option in documented.items() if option.get("required")}
            assert required <= set(given) <= set(documented), f"{name} in {source}"
