"""Which failures count against a stack, and when a tool waits. A plain process is the sandbox."""

import json

import pytest

from testbed.host.common.errors import InvalidResult
from testbed.host.engines import ENGINES, native
from testbed.host.engines.base import Spec
from testbed.host.runner import sampling
from testbed.host.state.journal import PROFILES, SAMPLES, Journal
from testbed.host.workloads.trial import Trial

STACK = {"name": "native", "engine": "native", "isolation": "shared-kernel", "guest": None}


class Unconfined(native.Native):
    """Runs its command on this machine, or `instead` to stand for an engine that fails."""

    instead = None

    def _run(self, argv, on_stderr):
        return self.transcript.run("native", self.instead or argv, True, on_stderr=on_stderr)

    def destroy(self):
        pass


@pytest.fixture
def sampler(tmp_path, monkeypatch, own_bash):
    monkeypatch.setitem(ENGINES, "native", Unconfined)
    journal = Journal(tmp_path)
    journal.open()
    host = {"host": "h", "images": {"standard": "x"}, "stacks": {"native": {}}, "emulated": False}
    return sampling.Sampler({**host, "hardware": {"raspberry_pi": False}}, None, journal, print)


def case(argv, timeout=60):
    found = {"workload": "command", "params": {"argv": argv}, "storage": None, "cache": None}
    return {**found, "resources": {}, "image": "standard", "timeout": timeout}


@pytest.mark.parametrize(
    ("engine", "tool", "timeout", "incidental"),
    [
        pytest.param(["false"], "true", 60, True, id="the sandbox does not start"),
        pytest.param(["sleep", "9"], "true", 0.2, False, id="its start takes too long"),
        pytest.param(None, "false", 60, False, id="the tool fails"),
        pytest.param(None, "sleep 9", 0.2, False, id="the tool takes too long"),
    ],
)
def test_incidental_failures(sampler, monkeypatch, engine, tool, timeout, incidental):
    monkeypatch.setattr(Unconfined, "instead", engine)
    sample = sampler.take(case(tool, timeout), STACK, 0, None)
    assert (sample["status"], "incidental" in sample) == ("failed", incidental)


def test_a_failed_start_counts_where_the_start_is_measured(sampler, monkeypatch):
    monkeypatch.setattr(Unconfined, "instead", ["false"])
    sample = sampler.take({**case(""), "workload": "lifecycle", "params": {}}, STACK, 0, None)
    assert (sample["status"], "incidental" in sample) == ("failed", False)


def test_a_retried_guests_raw_file_agrees_with_its_line(sampler, monkeypatch, tmp_path):
    monkeypatch.setattr(sampling, "may_hang", lambda *_: True)
    sampler.take(case("false"), STACK, 0, None)
    lines = list(Journal(tmp_path).lines(SAMPLES))
    headers = [json.loads((tmp_path / line["raw"]).read_text())["sample"] for line in lines]
    for records in (lines, headers):
        assert ["incidental" in record for record in records] == [True, True, False]


def test_a_rejected_profile_pass_is_taken_again(sampler, monkeypatch, tmp_path):
    def too_short():
        raise InvalidResult("too short")

    monkeypatch.setattr(sampling.perf, "event", too_short)
    assert sampler.profile(case("true"), STACK, 0, None)["status"] == "rejected"
    assert ["repeated" in line for line in Journal(tmp_path).lines(PROFILES)] == [True, True, False]


@pytest.mark.parametrize(
    ("isolation", "steps"),
    [("shared-kernel", []), ("virtual-machine", []), ("user-space-kernel", [["sleep", "1.1"]])],
)
def test_only_gvisor_waits_to_settle(isolation, steps):
    assert Trial("", Spec({"isolation": isolation}, "x"), {}, None, None).settling() == steps
