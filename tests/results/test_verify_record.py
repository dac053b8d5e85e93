"""`testbed verify` accepts whatever the runner leaves behind, and no edit of it."""

import json
import os
import random
import shutil

import pytest
from recording import STACKS, recorders, renew
from runs import cli, copy, lines

from testbed.results import verify
from testbed.store import digests
from tools import released

COMMAND = "{name: command, params: {argv: [a, b]}, %s}"
FIXED, AUTO = COMMAND % "repetitions: 3", COMMAND % "repetitions: auto, max_repetitions: 6"
PRECISE = COMMAND % "repetitions: 3, precision: 1%, max_repetitions: 4"
# rkt is skipped everywhere.
WITH_A_SKIP = f"{STACKS}, rkt"


def problems(run, whole=True):
    return "\n".join(verify.check(run, whole)[0])


def rewrite(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))


def store(run, records, name="samples.jsonl", sealed=True):
    """Replace a file of samples, and bring the count, the summary and the digests in line."""
    (folder,) = run.glob("hosts/*")
    (folder / name).write_text("".join(json.dumps(record) + "\n" for record in records))
    taken = sum(s["status"] != "skipped" and "repeated" not in s for s in lines(run))
    rewrite(folder / "host.json", lambda host: host.update(planned_samples=taken))
    if not sealed:
        rewrite(folder / "host.json", lambda host: host.pop("seal", None))
    return renew(run)


def remove_raw(run, records):
    for record in (record for record in records if "raw" in record):
        for path in run.glob(f"hosts/*/{record['raw'].removesuffix('json')}*"):
            path.unlink()


@pytest.fixture
def recorder(tmp_path, make, monkeypatch):
    return recorders(tmp_path, make, monkeypatch)


@pytest.fixture
def old(tmp_path):
    """A real run of the first release, which has no seal."""
    return released.unpack("packed-run.tar.gz", tmp_path)


@pytest.mark.parametrize("seed", range(12))
def test_a_run_verifies_however_often_it_fails_is_cut_off_and_is_resumed(recorder, seed):
    chance = random.Random(seed)
    host = recorder((FIXED, AUTO, PRECISE)[seed % 3], WITH_A_SKIP)
    plan = {"budget": 1e-9} if seed == 1 else {}
    broken = ["native"] if seed % 4 == 0 else []
    for _ in range(3):
        how, cut_at = chance.choice(["full", "stopped", "killed"]), chance.randrange(70)
        run = host.measure(chance.choice([0, 0.2]), cut_at, how, broken, **plan)
        assert problems(run, whole=False) == ""
    assert problems(host.measure(0.2, broken=broken, **plan)) == ""
    assert problems(host.measure(**plan)) == ""


def test_raw_output_that_was_cut_off_is_named_and_can_be_packed(recorder, tmp_path):
    host = recorder(FIXED)
    # The third write is the first sample's JSON file.
    host.measure(cut_at=2)
    run = host.measure()
    assert "raw output without a sample: hosts/h1/raw/000001." in cli("verify", run).stdout
    cli("pack", run, "-o", tmp_path / "a.tar.gz")


def changed(value):
    if isinstance(value, dict):
        return {**value, "more": 1}
    if isinstance(value, list):
        return [*value, "steal"]
    return value + 1 if isinstance(value, int | float) else f"{value or ''}0"


def leaves(record):
    """Yield each dictionary in a line with each of its keys."""
    for key, value in record.items():
        if isinstance(value, dict) and value:
            yield from leaves(value)
        elif key != "format":
            yield record, key


def edit(records, index, how, chance, run):
    record = records[index]
    if how == "delete with its raw files":
        remove_raw(run, [record])
    if how.startswith("delete"):
        del records[index]
    elif how == "duplicate":
        records.insert(index, {**record, "block": record["block"] + chance.choice([0, 50])})
    elif how == "mark":
        key = chance.choice(["repeated", "incidental"])
        if not record.pop(key, None):
            record[key] = True
    else:
        holder, key = chance.choice([*leaves(record)])
        holder[key] = changed(holder[key])


@pytest.mark.parametrize("workloads", [FIXED, AUTO])
def test_any_deleted_duplicated_or_edited_sample_is_caught(recorder, tmp_path, workloads):
    host, chance = recorder(workloads), random.Random(workloads)
    host.measure(0.5, cut_at=41)
    honest = host.measure(0.1)
    assert any("repeated" in record for record in lines(honest))
    assert problems(honest) == ""
    kinds = ["delete", "delete with its raw files", "duplicate", "mark", "value", "value"]
    for number, how in enumerate(kinds * 4):
        run = shutil.copytree(honest, tmp_path / str(number))
        name = chance.choice(["samples.jsonl"] * 3 + ["warmup.jsonl"])
        records = lines(run, name)
        index = chance.randrange(len(records))
        edit(records, index, how, chance, run)
        assert problems(store(run, records, name)), (how, name, index)


def test_any_line_that_is_deleted_from_a_released_run_is_missed(old):
    records = lines(old)
    for index in random.Random(1).sample(range(len(records)), 12):
        found = problems(store(old, records[:index] + records[index + 1 :]))
        if records[index]["status"] == "skipped":
            assert "but it has no line" in found
        else:
            assert f"{records[index]['raw']}: no line names it" in found


@pytest.mark.parametrize(("workloads", "is_said"), [(FIXED, False), (AUTO, True)])
def test_a_missing_seal_is_said_where_it_matters(recorder, workloads, is_said):
    run = recorder(workloads).measure()
    assert "no seal" not in cli("verify", run).stdout
    store(run, lines(run), sealed=False)
    assert ("There is no seal for h1" in cli("verify", run).stdout) == is_said


def test_a_file_that_is_no_regular_file_is_not_read(old):
    path = next(old.glob("hosts/*/raw/000001.json"))
    path.unlink()
    os.mkfifo(path)
    assert f"{path}: is not a regular file" in problems(old)


def test_an_emptied_run_is_refused(old):
    assert "run.json asks for it, but it has no line" in problems(store(old, []))


def test_the_last_sample_is_missed_without_its_raw_files_and_without_a_seal(recorder):
    run = recorder(FIXED).measure()
    *kept, last = lines(run)
    remove_raw(run, [last])
    (problem,) = verify.check(store(run, kept, sealed=False))[0]
    assert problem.endswith(f"h1: command argv=b: {last['stack']} has no outcome in block 2")


@pytest.mark.parametrize("workloads", [AUTO, PRECISE])
def test_the_last_block_that_the_runner_chose_to_take_is_missed(recorder, workloads):
    run = recorder(workloads).measure()
    records = lines(run)
    last = [s for s in records if all(s[key] == records[-1][key] for key in ("block", "params"))]
    assert last[0]["block"] >= 3
    remove_raw(run, last)
    (problem,) = verify.check(store(run, records[: -len(last)]))[0]
    assert "do not give the seal in host.json" in problem


def test_a_failure_that_was_taken_again_cannot_be_dropped(recorder):
    host = recorder(FIXED)
    host.measure(0.3)
    run = host.measure()
    records = lines(run)
    records.remove(next(record for record in records if "repeated" in record))
    assert "do not give the seal" in problems(store(run, records))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s: s[0]["evidence"].update(kernel="x"), ":1: evidence.kernel is 'x', but"),
        (lambda s: s[0]["evidence"].update(cpus=64), ":1: evidence.cpus is 64, but 2"),
        (lambda s: s[0].update(repeated=True), ":1: a valid sample is never taken again"),
        (lambda s: s[1].update(raw=s[0]["raw"]), "samples.jsonl:1 already"),
        (lambda s: s[0].update(status="skipped", reason="x"), "is skipped, but has 3 lines"),
        (lambda s: s.append({**s[0], "block": 3}), "has block 3, but run.json asks for 3 blocks"),
        (lambda s: s.append({**s[0], "stack": "x"}), "run.json does not ask for x"),
        (lambda s: s.append({**s[0], "params": {"argv": "c"}}), "run.json has no such case"),
    ],
)
def test_each_edit_is_named_even_without_a_seal(recorder, change, message):
    run = recorder(FIXED).measure()
    records = lines(run)
    change(records)
    assert message in problems(store(run, records, sealed=False))


def test_a_gap_among_the_raw_files_is_named(recorder):
    run = recorder(FIXED).measure()
    first, *rest = lines(run, "warmup.jsonl")
    remove_raw(run, [first])
    assert "have a gap: 000001 " in problems(store(run, rest, "warmup.jsonl", sealed=False))


def test_a_host_cannot_be_taken_off_the_list(old):
    rewrite(old / "run.json", lambda run: run.update(hosts=["other"]))
    assert "host1 took part, but is not among its `hosts`" in problems(renew(old))


@pytest.mark.parametrize("is_new", [False, True])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"notes": []}, "notes lacks "),
        ({"notes": ["all is well"]}, "notes has 'all is well', which is not derived"),
        ({"margin": 0.5}, "margin is 0.5, but"),
        ({"failed_warmups": 7}, "failed_warmups is 7, but"),
        ({"repeated": {"failed": 7}}, "repeated.failed is 7, but"),
        ({"run": "other"}, "run is 'other', but"),
    ],
)
def test_every_part_of_the_summary_follows_from_its_sources(old, is_new, change, message):
    if is_new:
        renew(old)
    rewrite(old / "summary.json", lambda summary: summary.update(change))
    digests.record(old, "summary.json")
    assert f"summary.json: {message}" in problems(old)


def test_the_first_releases_notes_keep_their_words(old):
    """These sentences are those of commit 02a8dc9."""

    def lacking(host):
        untuned = {"wanted": False, "reason": "no cpufreq"}
        host.update(awaits_reboot=["cgroups"], tuning={"governor": untuned, "turbo": untuned})
        next(s for s in host["stacks"].values() if "reason" in s)["reason"] = "no KVM"
        host["kvm"] = {"usable": False, "reason": "no KVM"}

    rewrite(old / "hosts/host1/host.json", lacking)
    digests.record(old, "hosts")
    assert {p.partition("notes lacks ")[2] for p in verify.check(old)[0]} >= {
        "'host1: measured without cgroups, for want of a reboot'",
        "'host1: governor was not tuned: no cpufreq'",
        "'host1: turbo was not tuned: no cpufreq'",
        "'host1: no KVM'",
    }


def test_evidence_has_to_agree_with_the_readings_of_its_raw_file(tmp_path):
    run = copy(tmp_path / "run")
    records = lines(run)
    record = next(each for each in records if "host_cpu" in each.get("evidence", {}))
    record["evidence"]["host_cpu"]["user"] += 50
    raw = next(run.glob(f"hosts/*/{record['raw']}"))
    rewrite(raw, lambda stored: stored["sample"].update(evidence=record["evidence"]))
    assert "evidence.host_cpu.user" in problems(store(run, records))


def test_a_proof_cannot_be_deleted(old):
    for path in old.glob("hosts/*/raw/proof*"):
        path.unlink()
    assert "the proof of" in problems(renew(old))
