"""The host's lock and the ledger, in a state folder of the test's own."""

import json
import multiprocessing
import os

import pytest
from ansible.module_utils.testing import patch_module_args

from plugins.module_utils import adapter
from testbed.host.common import paths
from testbed.host.common.errors import Refusal
from testbed.host.state import ledger, runs


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    folder = tmp_path / "state"
    # The modules have the package under a name of their own.
    for each in (paths, adapter.runs.paths):
        monkeypatch.setattr(each, "STATE", folder)
        for name in ("LOCK", "LEDGER", "RUNS"):
            monkeypatch.setattr(each, name, folder / getattr(each, name).name)
    return folder


@pytest.fixture
def serve(capsys):
    """The result of a module that only says whether the host is locked."""

    def run(name, check=False):
        arguments = {
            "_ansible_module_name": f"testbed.runtimes.{name}",
            "_ansible_check_mode": check,
        }
        with patch_module_args(arguments), pytest.raises(SystemExit):
            adapter.serve({}, lambda module: {"busy": runs.busy()})
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def a_run():
    with runs.locked() as lock:
        print("the-run 1", file=lock, flush=True)
        yield


@pytest.mark.parametrize("name", ["components", "storage", "a_new_module"])
def test_a_module_holds_the_lock_while_it_works(serve, name):
    assert f"provisioned or reset by another playbook (process {os.getpid()}" in serve(name)["busy"]
    assert runs.busy() is None


def test_a_module_is_refused_during_a_run(serve, a_run):
    result = serve("components")
    assert "busy with run the-run" in result["msg"]
    assert "busy" not in result
    assert runs.running() == "the-run"


@pytest.mark.parametrize(
    ("name", "check"), [("survey", False), ("existing_paths", False), ("components", True)]
)
def test_preflight_and_check_mode_make_no_lock(serve, state, name, check):
    assert serve(name, check)["busy"] is None
    assert not state.exists()


def test_no_run_starts_during_provisioning():
    with runs.maintenance():
        assert runs.running() is None
        with pytest.raises(Refusal, match="being provisioned or reset"):
            runs.start({"run": "new"}, b"")
    assert not (paths.RUNS / "new").exists()


def test_a_lock_that_reset_has_deleted_is_not_taken_for_the_lock(monkeypatch):
    take = runs._take

    def deleted_first(descriptor, kind):
        monkeypatch.setattr(runs, "_take", take)
        paths.LOCK.unlink()
        return take(descriptor, kind)

    monkeypatch.setattr(runs, "_take", deleted_first)
    with runs.maintenance():
        assert runs.busy()


def note_many(writer):
    for number in range(40):
        ledger.note("packages", {f"{writer}{number}": None})


def test_two_writers_lose_no_entry_of_the_ledger(state):
    state.mkdir()
    fork = multiprocessing.get_context("fork")
    writers = [fork.Process(target=note_many, args=name) for name in "ab"]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert len(ledger.read("packages")) == 80


def test_a_damaged_ledger_is_not_overwritten(state):
    state.mkdir()
    paths.LEDGER.write_text('{"packages": {"podm')
    with pytest.raises(Refusal, match="ledger.json is damaged"):
        ledger.note("holds", {"podman": None})
    assert paths.LEDGER.read_text() == '{"packages": {"podm'
