"""When the playbook picks up or resumes an earlier run. molecule/faults has this on real hosts."""

import pytest

from testbed.host.common.errors import Refusal
from testbed.planning import continuation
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
    runs = {"h1": {"running": None, "unfetched": ["older", name] if waits else ["older"]}}
    found = continuation.to_pick_up(settings, runs, {"h1": continuation.inputs(settings)})
    assert found == (name if picked else None)


def test_a_pin_set_that_changed_under_its_name_is_not_resumed(settings, started):
    made, plan = started
    settings["resume"] = made.name
    continuation.check_resumable(settings, plan)
    plan["pins"]["components"]["runc"]["version"] = "9"
    with pytest.raises(Refusal, match="this has changed: the pin set debian13"):
        continuation.check_resumable(settings, plan)


def test_strict_is_no_input_of_a_run():
    assert continuation.inputs({"strict": True}) == continuation.inputs({"strict": False})
