"""The worker's steps before and after measuring."""

import pytest

from testbed.host.common.errors import Refusal
from testbed.host.linux import tuning
from testbed.host.runner import cleanup, conditioning, worker
from testbed.host.state.journal import Journal


def test_a_run_whose_tuning_is_not_put_back_is_aborted(tmp_path, make, monkeypatch):
    def stuck():
        raise Refusal("cannot put back the tuning")

    monkeypatch.setattr(cleanup, "remove", lambda plan: [])
    monkeypatch.setattr(tuning, "restore", stuck)
    plan = {**make("native"), "images": {}, "unavailable": {}, "tuning": {"swap": False}}
    journal = Journal(tmp_path)
    journal.open()
    ended = worker.Runner(plan, journal)
    ended.host["state"] = "finished"
    with pytest.raises(Refusal):
        ended._close()
    host = journal.read_host()
    assert (host["state"], host["reason"]) == ("aborted", "cannot put back the tuning")


@pytest.mark.parametrize(
    ("asked", "resumed", "conditioned"),
    [
        ({}, {}, False),
        ({"trim": True}, {}, True),
        ({"precondition": True}, {}, True),
        ({"trim": True}, {"planned_samples": 5}, False),
    ],
)
def test_storage_is_conditioned_if_asked_and_only_before_the_first_sample(
    tmp_path, make, monkeypatch, asked, resumed, conditioned
):
    calls = []
    monkeypatch.setattr(cleanup, "remove_shared", lambda: None)
    monkeypatch.setattr(tuning, "apply", lambda *_: {})
    monkeypatch.setattr(conditioning, "condition", calls.append)
    disk = {"kind": "folder", "folder": str(tmp_path), **asked}
    plan = {**make("native"), "images": {}, "unavailable": {}}
    plan["storage"] = {"rootfs": {"kind": "rootfs"}, "disk": disk}
    runner = worker.Runner(plan, Journal(tmp_path))
    runner.host.update(resumed)
    runner._prepare_host()
    assert calls == ([disk] if conditioned else [])
