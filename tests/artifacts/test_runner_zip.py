"""The runner's digest, which decides whether a run can be resumed."""

import shutil

import pytest
from conftest import ROOT

from testbed.artifacts import runner_zip


@pytest.fixture(scope="module")
def own_digest():
    return runner_zip.runner_digest()


@pytest.mark.parametrize(
    ("changed", "resumable"),
    [
        ("provision/reset.py", True),
        ("provision/image_build.py", True),
        ("runner/supervisor.py", False),
        ("parsers/fio.py", False),
        ("engines/podman.py", False),
    ],
)
def test_only_the_runners_own_sources_keep_a_run_from_resuming(
    tmp_path, monkeypatch, own_digest, changed, resumable
):
    shutil.copytree(ROOT / "src/testbed/host", tmp_path / "host")
    with (tmp_path / "host" / changed).open("a") as source:
        source.write("changed = True\n")
    monkeypatch.setattr(runner_zip, "_PACKAGE", tmp_path)
    assert (runner_zip.runner_digest() == own_digest) == resumable
