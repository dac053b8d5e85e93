"""`testbed replay`. A script stands in for `testbed-run`; a scenario has the real one."""

import json
import shutil
import subprocess

import pytest
from click.testing import CliRunner
from runs import EXAMPLE

from testbed.cli import main
from testbed.host.by_hand import one_sample
from testbed.host.by_hand.request import case_of
from testbed.host.common.errors import Refusal
from testbed.reporting import replay
from testbed.results import reading


def arguments_of(script, folder):
    """Run a script, and return the stack and the sample that it passes to `testbed-run`."""
    stand_in = folder / "testbed-run"
    stand_in.write_text('#!/bin/sh\nprintf "%s\\0" "$@"\n')
    stand_in.chmod(0o755)
    done = subprocess.run(
        ["/bin/sh"],
        input=script.encode(),
        env={"PATH": str(folder)},
        cwd=folder,
        capture_output=True,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    stack, option, sample, _ = done.stdout.decode().split("\0")
    assert option == "--sample"
    return stack, json.loads(sample)


@pytest.fixture
def edited(tmp_path):
    """Make a copy of the example run whose only sample is the first, with other values."""

    def edit(**values):
        run = shutil.copytree(EXAMPLE, tmp_path / "run")
        samples = run / "hosts/demo/samples.jsonl"
        first = json.loads(samples.read_text().splitlines()[0])
        samples.write_text(json.dumps({**first, **values}) + "\n")
        return run

    return edit


def test_each_case_of_a_released_run_is_repeated_with_its_own_parameters(tmp_path):
    by_case = {sample.case: sample for sample in reading.load(EXAMPLE).samples if sample.raw}
    assert len(by_case) > 5
    for case, sample in by_case.items():
        stack, request = arguments_of(replay.script(EXAMPLE, sample.raw), tmp_path)
        assert stack == sample.stack
        assert case_of(request)["params"] == case.fields["params"]
        assert bool(request["place"]) == bool(case.fields["storage"])


@pytest.mark.parametrize(
    "name", ["000002", "demo/2", "raw/000002.json", "hosts/demo/raw/000002.stdout"]
)
def test_a_sample_has_several_names(name):
    assert replay.script(EXAMPLE, name) == replay.script(EXAMPLE, "2")


def test_the_samples_are_listed_and_an_unknown_one_points_to_the_list():
    listed = CliRunner().invoke(main, ["replay", str(EXAMPLE)])
    assert listed.output.splitlines()[2].split() == ["2", "podman/runc", "ok", "lifecycle"]
    for name in ("99999", "other/2", "two"):
        unknown = CliRunner().invoke(main, ["replay", str(EXAMPLE), name])
        assert unknown.exit_code == 1
        assert "lists its samples" in unknown.output


def test_a_runs_text_stays_text(edited, tmp_path):
    text = "'\n: >made; $(: >made) `: >made` \x1b[2J"
    argv = "echo " + "'it'\"'\"'s $(: >made)\n: >made'"
    run = edited(
        workload="command", params={"argv": argv}, status="failed", reason=text, metrics={}
    )
    script = replay.script(run, "1")
    assert arguments_of(script, tmp_path)[1]["params"] == {"argv": argv}
    assert not (tmp_path / "made").exists()
    assert "\x1b" not in script


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"workload": "iperf", "params": {"client": "pi2"}}, "its client ran on the host pi2"),
        ({"workload": "theirs"}, "unknown workload 'theirs'"),
        ({"params": {"speed": 1}}, "unknown parameter 'speed'"),
        ({"resources": {"cpuset": "0 --privileged"}}, "cannot be repeated"),
        ({"stack": "--list"}, "is not the name of a stack"),
    ],
)
def test_a_sample_that_cannot_be_repeated_is_refused_with_the_reason(edited, values, reason):
    refused = CliRunner().invoke(main, ["replay", str(edited(**values)), "1"])
    assert refused.exit_code == 1
    assert reason in refused.output


def test_a_host_without_the_command_gets_a_remedy(tmp_path):
    script = replay.script(EXAMPLE, "2")
    done = subprocess.run(
        ["/bin/sh", "-c", script], env={"PATH": str(tmp_path)}, capture_output=True
    )
    assert done.returncode == 125
    assert b"playbooks/provision.yml" in done.stderr


def test_the_script_says_that_it_does_not_condition_the_disk(tmp_path):
    run = shutil.copytree(EXAMPLE, tmp_path / "run")
    samples = reading.load(run).samples
    on_disk = next(sample for sample in samples if sample.case.fields["storage"] == "disk")
    assert "does not trim" not in replay.script(run, on_disk.raw)
    record = run / "hosts/demo/host.json"
    host = json.loads(record.read_text())
    host["storage"]["disk"]["trim"] = True
    record.write_text(json.dumps(host))
    assert "does not trim" in replay.script(run, on_disk.raw)


def test_a_placed_sample_is_repeated_in_its_place_or_refused(tmp_path):
    run = shutil.copytree(EXAMPLE, tmp_path / "run")
    record = run / "hosts/demo/host.json"
    host = json.loads(record.read_text())
    where = {"cpus": "9001-9003", "client": "9000", "runner": "9000", "mems": "1"}
    host["placement"] = {**where, "cores": 3}
    for stack in host["stacks"].values():
        stack["guest"] = {"cpus": 3, "memory": 1 << 30}
    record.write_text(json.dumps(host))
    _, request = arguments_of(replay.script(run, "2"), tmp_path)
    assert (case_of(request)["placement"], request["guest"]["cpus"]) == (where, 3)
    with pytest.raises(Refusal, match="the CPUs 9000-9003, which this host lacks"):
        one_sample.check_placement(where)
    with pytest.raises(Refusal, match="not a set of CPUs"):
        case_of({**request, "placement": {"cpus": "0 --privileged"}})
