"""Broken is not skipped. molecule/default/tests/test_3_broken.py has it on a real host."""

import json
import subprocess

import pytest
from runs import EXAMPLE, cli, copy, made_up, series

from testbed.host import survey
from testbed.host.common import paths
from testbed.host.common.errors import Refusal, Unavailable
from testbed.host.linux import tuning
from testbed.host.runner import cleanup, resuming, skipping, worker
from testbed.host.runner.measuring import Measurement
from testbed.host.runner.skipping import Skip
from testbed.host.runtimes import gvisor
from testbed.host.state import retention, runs
from testbed.host.state.journal import Journal
from testbed.planning import continuation, outcome
from testbed.remote import run_progress
from testbed.reporting import machines, missing, report, terminal
from testbed.results import changes, reading
from testbed.results.summary import Analysis, failure
from testbed.store import folder, schema


def amend(run, change):
    for path in run.glob("hosts/*/host.json"):
        host = json.loads(path.read_text())
        change(host)
        path.write_text(json.dumps(host))
    return run


def test_a_limit_of_the_host_comes_before_what_broke(make):
    (stack,) = make("podman/runc")["stacks"]
    assert skipping.of_stack(stack, {"crun": "x", "image:standard:docker": "x"}) is None
    for key in ("runc", "podman", "image:standard", "image:standard:podman"):
        assert skipping.of_stack(stack, {key: "404"}) == Skip("404", broken=True)
    guest = {**stack, "needs_kvm": True}
    assert skipping.of_stack(guest, {"runc": "404"}, "no KVM") == Skip("no KVM", broken=False)


def test_an_image_costs_only_the_cells_that_need_it(make):
    plan = make("podman/runc, docker/runc", "lifecycle, syscall, nginx")
    plan["cases"][1]["image"] = "mine"
    unavailable = {"image:mine:docker": "no room", "image:standard:native": "tar", "x": "other"}
    assert outcome.broken(plan, unavailable, ["no room"]) == [
        "nginx on podman/runc, nginx on docker/runc: BROKEN: tar",
        "syscall on docker/runc: BROKEN: no room",
        "not provisioned, and no stack needs it: other",
    ]
    assert outcome.broken(plan, {"x": "404"}, ["404"]) == ["BROKEN: 404"]
    assert outcome.needed(plan, unavailable) == ["image:mine:docker", "image:standard:native"]
    plan["setup"]["images"] = ["standard", "mine"]
    assert folder.as_provisioned(plan, unavailable)["setup"]["images"] == ["standard", "mine"]
    assert folder.as_provisioned(plan, ["image:mine"])["setup"]["images"] == ["standard"]


def test_provisioning_fails_if_strict_or_after_a_failed_step():
    assert outcome.failure({}, [], strict=True) is None
    assert outcome.failure({"runc": "not offered"}, [], strict=False) is None
    assert outcome.failure({"runc": "not offered"}, [], strict=True).endswith("is set: runc")
    assert "1 download(s)" in outcome.failure({"runc": "404"}, ["404"], strict=False)


def test_the_progress_gives_a_reason_once():
    reasons = skipping.Reasons()
    told = [reasons.once(stack, f"testbed-{n:016x} died") for n, stack in enumerate("aab")]
    assert told == ["testbed-0000000000000000 died", "as before", "as for a"]
    assert reasons.once("a", "exit status 3") == "exit status 3"


def test_only_what_broke_is_decided_again_on_resuming(tmp_path, make):
    plan, journal = {**make("native, podman/runc"), "seed": 1}, Journal(tmp_path)
    (case,) = plan["cases"]
    case.update(skip={"podman/runc": "no room"}, broken="the client has dropped out")
    host = {**survey.machine(), "host": "h1", "images": {}, "state": "finished"}
    host["stacks"] = {"native": {}, "podman/runc": {}}
    journal.open()

    def measure():
        Measurement(plan, host, None, journal, print).run()
        return {r["stack"]: (r["reason"], "broken" in r) for r in journal.lines("samples.jsonl")}

    limit = {"podman/runc": ("no room", False)}
    assert measure() == {"native": ("the client has dropped out", True), **limit}
    assert resuming.is_needed(plan, journal)
    case.update(skip={"native": "too small"})
    assert measure() == {"native": ("too small", False), **limit}
    assert len([*journal.lines("samples.jsonl")]) == 2
    assert not resuming.is_needed(plan, journal)


def test_strict_is_no_input_of_a_run():
    assert continuation.inputs({"strict": True}) == continuation.inputs({"strict": False})


@pytest.fixture
def mixed(tmp_path, sample):
    samples = []
    for host in ("h1", "h2"):
        skipped = {"host": host, "status": "skipped", "metrics": {}}
        samples += series(sample, "podman/runc", 1, host=host)
        samples += [sample(s, 0, 0, **skipped, reason="lacks KVM") for s in ("a/kata", "b/kata")]
        samples += [
            sample(s, 0, 0, **skipped, reason="<typo>", broken=True) for s in ("a/x", "b/x")
        ]
    return samples, lambda: amend(
        made_up(tmp_path / "run", samples), lambda host: host.update(unavailable={})
    )


def test_the_summary_the_terminal_and_the_page_tell_the_two_apart(mixed):
    run = mixed[1]()
    analysis = report.write(run)
    summary = schema.read(run / "summary.json", "summary")
    assert [gap["stacks"] for gap in summary["broken"]] == [["a/x", "b/x"]] * 2
    assert [gap["stacks"] for gap in summary["cannot_run"]] == [["a/kata", "b/kata"]] * 2
    assert {cell["stack"] for cell in summary["cells"] if cell.get("broken")} == {"a/x", "b/x"}
    assert failure(summary) is None
    assert failure(summary, strict=True) == "broken, and testbed_strict is set: a/x, b/x"

    closing = terminal.closing(analysis, run, ["<typo>", "a 404"])
    assert "cannot run them\n  h1, h2: a/kata, b/kata (w)\n    lacks KVM\n" in closing
    assert "should have run\n  h1, h2: a/x, b/x (w)\n    <typo>\n" in closing
    assert [closing.count(text) for text in ("lacks KVM", "<typo>", "a 404")] == [1, 1, 1]

    page = (run / "report.html").read_text()
    top = page[: page.index("<nav>")]
    assert "h1, h2: a/x, b/x (w)<dd>&lt;typo&gt;" in top
    assert "cannot run a/kata, b/kata;" in top
    assert "Cells skipped: 4; broken: 4." in top
    assert [page.count(text) for text in ("lacks KVM", "&lt;typo&gt;")] == [1, 1]


def test_a_stack_that_cannot_run_is_named_once_and_a_reason_for_no_tuning_too(mixed):
    reason = {"wanted": False, "reason": "no cpufreq"}
    run = amend(mixed[1](), lambda host: host.update(tuning={"governor": reason, "turbo": reason}))
    text = terminal.closing(Analysis(reading.load(run)), run)
    assert text.count("a/kata") == 1
    assert "h1: governor, turbo were not tuned: no cpufreq\n" in text


def test_a_cell_is_broken_only_if_every_sample_failed(mixed, sample):
    samples, write = mixed
    samples += series(sample, "all", 1, status="failed", reason="always")
    samples += [sample("some", 0, 1), sample("some", 1, 1, status="failed", reason="once")]
    summary = Analysis(reading.load(write())).summary
    assert missing.broken(summary)[1].line() == (
        "h1: failed: all (w): samples failed, and none is ok: always"
    )
    assert missing.others(summary) == ["h1: failed: some (w): once"]


def test_an_older_run_is_not_said_to_have_met_a_limit(tmp_path, sample):
    samples = [sample("podman/runc", 0, 1), sample("x", 0, 0, status="skipped", reason="why")]
    summary = Analysis(reading.load(made_up(tmp_path / "run", samples))).summary
    assert (summary["broken"], summary["cannot_run"]) == ([], [])
    assert missing.others(summary) == ["h1: skipped: x (w): why"]


def test_verify_finds_a_broken_stack_that_was_taken_out_of_the_summary(mixed):
    run = mixed[1]()
    summary = report.write(run).summary
    (run / "summary.json").write_bytes(schema.dump({**summary, "broken": []}))
    assert "broken has 0 entries, but 2 are derived" in cli("verify", run, status=1).output


def with_facts(run, model, pages):
    def add(host):
        host["hardware"].update(sockets=2, smt=False)
        host["kernel"]["huge_pages"] = {"transparent": pages, "defrag": None, "static": {}}
        drive = {"model": model, "firmware": None, "scheduler": "none", "write_cache": None}
        host["storage"]["disk"]["drives"] = {"sda": drive}
        host["stacks"]["podman/runc"].update(storage_driver=model.lower())
        host["stacks"]["podman/runc"].update(guest={"cpus": 4, "memory": 2 << 30})

    return Analysis(reading.load(amend(copy(run), add)))


def test_new_facts_are_shown_and_are_changes_only_between_runs_that_have_them(tmp_path):
    one, other = with_facts(tmp_path / "a", "A", "never"), with_facts(tmp_path / "b", "B", "always")
    older = Analysis(reading.load(EXAMPLE))
    assert changes.between(older, one, False, 0.05)["changed"] == []
    assert {each["what"] for each in changes.between(one, other, False, 0.05)["changed"]} == {
        "kernel.huge_pages.transparent",
        "storage.disk.drives.sda.model",
        "podman/runc.storage_driver",
    }
    (host,) = one.results.hosts.values()
    facts = machines.facts(host)
    assert (facts["Sockets"], facts["SMT"]) == ("2", "off")
    assert facts["Disk sda under disk"] == "model A, scheduler none"
    sized = {case.fields["workload"]: machines.guests(one, case) for case in one.cases}
    assert sized["lifecycle"] == "Guests of podman/runc have 4 CPUs and 2048 MiB."
    assert sized["fio"] == ""


def test_the_governor_that_an_older_run_saw_before_tuning_is_no_change(tmp_path):
    def tuned(name, recorded, wanted):
        def add(host):
            host["hardware"]["governor"] = recorded
            host["tuning"] = {"governor": {"wanted": wanted, "steps": [{"file": "f"}]}}

        return Analysis(reading.load(amend(copy(tmp_path / name), add)))

    older = tuned("a", "powersave", "performance")
    same, other = tuned("b", "performance", "performance"), tuned("c", "powersave", "powersave")
    assert changes.between(older, same, False, 0.05)["changed"] == []
    changed = changes.between(older, other, False, 0.05)["changed"]
    assert {each["what"] for each in changed} == {"hardware.governor", "tuning.governor"}


def test_a_shim_that_failed_to_build_is_broken_and_one_that_the_pin_lacks_is_not(make):
    (stack,) = make("containerd-cri/gvisor")["stacks"]
    assert isinstance(gvisor.missing_shim(stack), Unavailable)
    stack["components"]["runtime"]["origin"] = {"go": "gvisor.dev/gvisor/runsc@v1"}
    assert not isinstance(gvisor.missing_shim(stack), Unavailable)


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


@pytest.fixture
def hosts_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "RUNS", tmp_path)
    for number in range(10):
        (tmp_path / f"r{number}/private/results").mkdir(parents=True)
        (tmp_path / f"r{number}/alive").touch()
        (tmp_path / f"r{number}/progress.log").write_text("finished\n")
    return tmp_path


def test_status_knows_a_run_that_was_fetched(hosts_runs):
    def status():
        return run_progress.status("r1", lambda line: subprocess.getoutput(line) + "\n")

    assert status() == ["run r1 has finished; playbooks/collect.yml fetches it"]
    runs.receipt("r1").touch()
    assert status() == ["run r1 has finished, and its results were fetched"]


def test_only_old_runs_with_nothing_to_fetch_or_resume_are_removed(hosts_runs):
    for number in range(1, 10):
        retention.mark(f"r{number}").touch()
    retention.prune(keep=["r2"])
    assert sorted(path.name for path in hosts_runs.iterdir()) == [
        f"r{number}" for number in (0, 2, 5, 6, 7, 8, 9)
    ]
