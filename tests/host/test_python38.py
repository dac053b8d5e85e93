"""The code that runs on hosts needs only the standard library of Python 3.8.

These tests use the real interpreter that `make python38` installs. The default scenario also
provisions and measures its Debian 11 host with it.
"""

import ast
import json
import os
import subprocess
import sys
from pathlib import Path

import ansible
import pytest
from conftest import ROOT

from testbed.artifacts import runner_zip
from testbed.host.state import seal
from tools.python38 import PYTHON

HOST_FILES = sorted(ROOT.glob("src/testbed/host/**/*.py"))
ANSIBLE_FILES = sorted(
    [*ROOT.glob("plugins/modules/*.py"), *ROOT.glob("plugins/module_utils/*.py")]
)


def evaluate(script, *arguments, path=(), python=PYTHON):
    """Run a script that can import only from `path`, and return the JSON that it prints."""
    assert Path(python).exists(), "run `make python38`"
    prelude = f"import json, sys; sys.path[:0] = {[str(entry) for entry in path]}\n"
    argv = [python, "-I", "-S", "-B", "-c", prelude + script, *arguments]
    return json.loads(subprocess.run(argv, stdout=subprocess.PIPE, check=True).stdout)


def module_name(path, top):
    return ".".join(path.relative_to(top).with_suffix("").parts).removesuffix(".__init__")


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    """The zip that a host is sent."""
    path = tmp_path_factory.mktemp("shipped") / "runner.pyz"
    path.write_bytes(runner_zip.runner())
    return path


@pytest.mark.parametrize("path", HOST_FILES, ids=lambda p: p.stem)
def test_host_code_imports_only_the_standard_library_and_itself(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            assert {alias.name.split(".")[0] for alias in node.names} <= sys.stdlib_module_names
        elif isinstance(node, ast.ImportFrom) and not node.level:
            assert node.module.split(".")[0] in sys.stdlib_module_names
        elif isinstance(node, ast.ImportFrom):
            assert node.level <= len(path.relative_to(ROOT / "src/testbed/host").parts)


IMPORT_ALL = """
import importlib
for name in sys.argv[1:]:
    importlib.import_module(name)
print(json.dumps(sys.version_info[:2]))
"""


def test_every_host_module_imports_from_the_zip(shipped):
    names = [module_name(path, ROOT / "src/testbed") for path in HOST_FILES]
    assert evaluate(IMPORT_ALL, *names, path=[shipped]) == [3, 8]


def test_every_ansible_module_imports(tmp_path):
    (tmp_path / "ansible").symlink_to(ansible.__path__[0])
    names = [module_name(path, ROOT) for path in ANSIBLE_FILES]
    assert evaluate(IMPORT_ALL, *names, path=[ROOT, tmp_path]) == [3, 8]


PARSE_ALL = """
import pathlib, re
from host.common.errors import InvalidResult
from host.parsers import PARSERS
results = {}
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        results[path.name] = PARSERS[re.split(r"-[0-9]", path.name)[0]](path.read_text())
    except InvalidResult as error:
        results[path.name] = str(error)
print(json.dumps(results))
"""


def test_the_parsers_give_what_they_give_on_the_control_node(shipped):
    outputs = ROOT / "tests/outputs"
    parsed = evaluate(PARSE_ALL, outputs, path=[shipped])
    assert parsed["iperf-2.2.1.txt"]["bandwidth"]["value"] == 5.35e9
    assert parsed == evaluate(PARSE_ALL, outputs, path=[shipped], python=sys.executable)


# Who may write to this machine's folders is no part of the test.
SURVEY = """
from host import survey
from host.linux import permissions
permissions.sources = lambda: []
print(json.dumps(survey.survey({"disk": sys.argv[1]}, {}, [])))
"""


def test_this_machine_is_surveyed(shipped, tmp_path):
    survey = evaluate(SURVEY, tmp_path, path=[shipped])
    assert survey["system"]["python"].startswith("3.8.")
    assert survey["places"]["disk"]["path"] == str(tmp_path)


# The cleanup is for a host whose lock the runner holds. The scenarios test it there.
WITHOUT_CLEANUP = """
import runpy, sys
del sys.argv[0]
sys.path.insert(0, sys.argv[0])
from host.runner import cleanup
cleanup.remove = cleanup.remove_shared = lambda *plan: []
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def test_the_shipped_runner_stands_alone(tmp_path):
    (tmp_path / "runner.pyz").write_bytes(runner_zip.runner())
    (tmp_path / "private").mkdir()
    stack = {
        "name": "native",
        "skip": "no luck",
        "isolation": "shared-kernel",
        "flags": {},
        "components": {},
        "needs_kvm": False,
        "guest": None,
        "settings": {},
    }
    case = {"workload": "lifecycle", "params": {}, "storage": None, "cache": None, "resources": {}}
    plan = {
        "host": "h1",
        "baseline": "native",
        "pin_set": "p",
        "images": {},
        "storage": {},
        "stacks": [stack],
        "addresses": {},
        "peers": [],
        "lends": [],
        "native": {},
        "tuning": {},
        "kvm": False,
        "awaits_reboot": [],
        "stand_ins": {},
        "near_versions": [],
        "unavailable": {},
        "setup": {"clients": {}},
        "cases": [{**case, "repetitions": 3, "warmup": 0, "image": "standard"}],
    }
    (tmp_path / "private/plan.json").write_text(json.dumps(plan))
    python = [PYTHON, "-I", "-S", "-c", WITHOUT_CLEANUP]
    subprocess.run([*python, tmp_path / "runner.pyz", tmp_path], check=True)
    line = json.loads((tmp_path / "private/results/samples.jsonl").read_text())
    assert (line["status"], line["reason"]) == ("skipped", "no luck")
    host = json.loads((tmp_path / "private/results/host.json").read_text())
    assert (host["state"], host["system"]["python"][:4]) == ("finished", "3.8.")
    assert (host["seal"], host["hostname"]) == (seal.of([line]), os.uname().nodename)


METHODS = """
import pathlib
classes = (str, bytes, int, float, list, dict, set, pathlib.Path)
print(json.dumps([name for each in classes for name in dir(each) if name[0] != "_"]))
"""


def test_no_method_is_called_that_came_with_a_later_python():
    """Such as str.removeprefix. This also covers the code that no test runs under 3.8."""
    newer = set(evaluate(METHODS, python=sys.executable)) - set(evaluate(METHODS))
    assert "removeprefix" in newer
    calls = [
        f"{path}:{node.lineno}: {node.func.attr}"
        for path in (*HOST_FILES, *ANSIBLE_FILES)
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Call)
        and isinstance(node.func, ast.Attribute)
        and node.func.attr in newer
        and ast.unparse(node.func.value) != "os"
    ]
    assert calls == []


def test_no_function_or_argument_is_used_that_came_with_a_later_python(tmp_path):
    """Such as functools.cache, or `strict` of zip. The planted file shows that vermin works."""
    planted = tmp_path / "planted.py"
    planted.write_text("zip([], [], strict=True)")
    argv = [Path(sys.executable).with_name("vermin"), "--target=3.8-", "--violations"]
    argv += ["--format", "parsable", "--processes=1", planted, *HOST_FILES, *ANSIBLE_FILES]
    lines = subprocess.run(argv, stdout=subprocess.PIPE, text=True, check=False).stdout.splitlines()
    # A summary ends with a colon. vermin takes `with (a / b).open(), c:` for newer syntax, and the
    # tests of imports above check the syntax.
    found = [line for line in lines if not line.endswith(":") and "`with` statement" not in line]
    assert [line.partition(":")[0] for line in found] == [str(planted)], found
