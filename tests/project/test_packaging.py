"""What an operator's setup installs, and what the collection declares that it needs."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from conftest import ROOT
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from ruamel.yaml import YAML

PROGRAMS = Path(sys.executable).parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
GALAXY = YAML(typ="safe").load(ROOT / "galaxy.yml")


def output(*argv, cwd):
    done = subprocess.run(
        argv, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def installed_by(target, folder):
    """The packages that a target of make installs into a new checkout, from a dry run of uv."""
    for name in ("Makefile", "pyproject.toml", "uv.lock", "README.md"):
        shutil.copy(ROOT / name, folder)
    (folder / "tools").symlink_to(ROOT / "tools")
    output(sys.executable, "-m", "venv", "--without-pip", ".venv", cwd=folder)
    uv = folder / ".venv/bin/uv"
    uv.write_text(f'#!/bin/sh\nexec "{PROGRAMS}/uv" "$@" --dry-run --offline --no-cache\n')
    uv.chmod(0o755)
    return set(re.findall(r"^ \+ ([\w.-]+)", output("make", target, cwd=folder), re.M))


def names(requirements):
    return {Requirement(text).name.replace(".", "-") for text in requirements}


def test_an_operators_setup_installs_no_test_tool(tmp_path):
    installed = installed_by("setup", tmp_path)
    assert names(PROJECT["project"]["dependencies"]) <= installed
    for group in PROJECT["dependency-groups"].values():
        assert names(group) & installed == set()


def test_a_developers_setup_installs_the_test_tools(tmp_path):
    assert names(PROJECT["dependency-groups"]["dev"]) <= installed_by("dev-setup", tmp_path)


def test_the_collection_has_the_packages_version_and_its_dependencies_are_installed():
    # A warning would make this no JSON.
    listed = output(PROGRAMS / "ansible-galaxy", "collection", "list", "--format=json", cwd=ROOT)
    versions = {
        name: collection["version"]
        for folder in json.loads(listed).values()
        for name, collection in folder.items()
    }
    assert versions["testbed.runtimes"] == PROJECT["project"]["version"]
    for name, wanted in GALAXY["dependencies"].items():
        assert versions[name] in SpecifierSet(wanted), name


def test_the_collection_declares_each_collection_that_its_tasks_use():
    files = [*ROOT.glob("roles/**/*.yml"), *ROOT.glob("playbooks/**/*.yml")]
    text = "\n".join(path.read_text() for path in files)
    used = set(re.findall(r"^[ -]*(\w+\.\w+)\.\w+:", text, re.M))
    assert "ansible.builtin" in used
    assert used - {"ansible.builtin", "testbed.runtimes"} <= set(GALAXY["dependencies"])
