"""The decisions behind picking up and resuming. molecule/faults has them on real hosts."""

import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from serving import serve

from testbed.cli import main
from testbed.config import redact_urls
from testbed.host import survey
from testbed.host.common.errors import Refusal
from testbed.host.linux import permissions
from testbed.host.provision import debian
from testbed.host.runner import resuming, sampling
from testbed.host.runner.measuring import Measurement
from testbed.host.state.journal import Journal
from testbed.planning import continuation
from testbed.remote import run_progress
from testbed.store import folder


@pytest.fixture
def settings(tmp_path, read_suite):
    suite = read_suite("stacks: native\nworkloads: lifecycle")
    return {"suite": suite, "seed": None, "results_dir": tmp_path, "resume": None, "tuning": {}}


@pytest.fixture
def started(settings, make):
    plan = {**make(), "inputs": continuation.inputs(settings), "setup": {"images": []}}
    return folder.create(settings, [plan], ["h1"]), plan


@pytest.mark.parametrize(
    ("change", "waits", "picked"),
    [
        ({}, True, True),
        ({}, False, False),
        ({"tuning": {"turbo": False}}, True, False),
        ({"seed": -1}, True, False),
    ],
)
def test_only_the_same_command_picks_up_and_only_what_waits(
    settings, started, change, waits, picked
):
    name, settings = started[0].name, {**settings, **change}
    runs = {"h1": {"running": None, "unfetched": ["older", *[name] * waits]}}
    found = continuation.to_pick_up(settings, runs, {"h1": continuation.inputs(settings)})
    assert found == (name if picked else None)


def test_a_pin_set_that_changed_under_its_name_is_not_resumed(settings, started):
    made, plan = started
    settings["resume"] = made.name
    continuation.check_resumable(settings, plan)
    plan["pins"]["components"]["runc"]["version"] = "9"
    with pytest.raises(Refusal, match="this has changed: the pin set debian13"):
        continuation.check_resumable(settings, plan)


def test_a_host_with_another_kernel_or_without_its_samples_is_not_resumed(tmp_path):
    journal, plan = Journal(tmp_path), {"run": "r", "fetched": True, "peers": []}
    with pytest.raises(Refusal, match="no longer has run r"):
        resuming.is_needed(plan, journal)
    host = {**survey.machine(), "state": "aborted"}
    journal.host(host)
    assert resuming.is_needed(plan, journal)
    journal.host({**host, "kernel": {**host["kernel"], "version": "older"}})
    with pytest.raises(Refusal, match="kernel version was 'older'"):
        resuming.is_needed(plan, journal)


def test_an_answer_that_breaks_off_is_asked_for_again(monkeypatch):
    monkeypatch.setattr(run_progress, "_RETRY", 0)
    answers = iter(["motd\n@begin\n1\none\ntw@end\n", "@begin\n0\ntw", "@begin\n0\ntwo\n@end\n"])
    shown = []
    run_progress.follow("r", lambda _: next(answers), shown.append, 60)
    assert shown == ["one", "The connection is lost; trying again for 60 s.", "two"]


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("http://me:pw@host/a@b", "http://REDACTED@host/a@b"),
        ("https://h/f?v=1&X-Amz-Signature=ab&x=2", "https://h/f?v=1&X-Amz-Signature=REDACTED&x=2"),
        ("https://h/get?file=runc", "https://h/get?file=runc"),
    ],
)
def test_only_credentials_are_concealed(url, shown):
    assert redact_urls.concealed({"pins": [url]}) == {"pins": [shown]}


def test_a_folder_that_others_can_write_is_found_above_a_program(tmp_path):
    assert permissions.exposed([Path("/usr/bin/env")]) is None
    (tmp_path / "open").mkdir()
    (tmp_path / "open").chmod(0o777)
    found = permissions.exposed([tmp_path / "open/bin/program"])
    assert "others than root can write to" in found
    assert os.geteuid() or f"{tmp_path}/open," in found


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "hosts.yml").write_text("mine")
    result = CliRunner().invoke(main, ["init", str(tmp_path)])
    assert (result.exit_code, (tmp_path / "hosts.yml").read_text()) == (1, "mine")
    assert "is not overwritten" in result.output


def test_a_mirrors_password_is_never_shown(tmp_path):
    with serve(tmp_path) as (url, asked), pytest.raises(Refusal, match="404") as refusal:
        debian.download_keyring(url.replace("://", "://me:s3cret@"), tmp_path)
    assert len(asked) == 1
    assert "s3cret" not in str(refusal.value)


def measurement(tmp_path, make, lines, skip):
    plan, journal = {**make("native"), "seed": 1}, Journal(tmp_path)
    (case,) = plan["cases"]
    case["skip"] = skip
    host = {"host": "h1", "images": {}, "stacks": {"native": {}}, "planned_samples": 5}
    journal.open()
    for block, changes in enumerate(lines):
        journal.sample({**sampling.new_sample(host, case, "native", block), **changes})
    return Measurement(plan, host, None, journal, print), journal


def test_a_passing_obstacle_stops_a_resumption_and_skips_no_cell(tmp_path, make):
    resumed, journal = measurement(tmp_path, make, [], {"native": "no room"})
    with pytest.raises(Refusal, match="can no longer run lifecycle: no room"):
        resumed.run()
    assert [*journal.lines("samples.jsonl")] == []


def test_an_obstacle_to_a_whole_cell_does_not_matter(tmp_path, make):
    resumed, journal = measurement(tmp_path, make, [{}] * 5, {"native": "no room"})
    resumed.run()
    assert len([*journal.lines("samples.jsonl")]) == journal.read_host()["planned_samples"] == 5


def test_a_cell_that_is_now_planned_otherwise_is_not_measured_twice(tmp_path, make):
    resumed, _ = measurement(tmp_path, make, [{"params": {"reserve": "9m"}}], {})
    with pytest.raises(Refusal, match="now plans .*9m.* otherwise"):
        resumed.run()
