"""Each kind of claim, both ways, on made-up samples."""

import pytest
import studies
from runs import cli

from testbed.host.common.errors import Refusal

SUITE = """
stacks: [podman/runc, podman/gvisor-kvm, docker/kata]
stand_ins: {gvisor-kvm: {variant: gvisor}}
workloads:
  - {name: fio, experiment: io, storage: disk, params: {bs: [4k, 64k, 1m], direct: %s}}
study:
  reference: a paper
  names: {A: podman/runc, B: podman/gvisor-kvm, C: docker/kata}
  claims:
    - {id: it, says: so, place: here, of: {experiment: io, metric: bandwidth}, %s}
"""
STACKS = {"A": "podman/runc", "B": "podman/gvisor-kvm", "C": "docker/kata"}


@pytest.fixture
def judge(read_suite, tmp_path):
    def judged(claim, means, host=None, direct=False, stacks=STACKS, **options):
        """A mean is a number, or a list with one for each block size."""
        study = read_suite(SUITE % (direct, claim))
        samples = [
            each
            for name, mean in means.items()
            for case, value in zip(
                study["cases"], mean if isinstance(mean, list) else [mean] * 3, strict=True
            )
            for each in studies.blocks(case, stacks[name], {"bandwidth": value}, **options)
        ]
        path = studies.folder(tmp_path / "run", study, samples, h1=host or {})
        (found,) = studies.summary(path)["claims"]
        return found

    return judged


TREND = "trend: rises, over: bs, each: {stack: A}"


@pytest.mark.parametrize(
    ("claim", "means", "verdict", "direction", "size"),
    [
        ("order: [A, B, C]", {"A": 3, "B": 2, "C": 1}, "reproduced", "holds", None),
        ("order: [A, B, C]", {"A": 3, "B": 1, "C": 2}, "contradicted", "fails", None),
        ("order: [A, [B, C]]", {"A": 3, "B": 1, "C": 2}, "reproduced", "holds", None),
        ("order: [A, B], is: 10", {"A": 3, "B": 2}, "reproduced", "holds", "differs"),
        ("order: [A, B]", {"A": [9, 1, 1], "B": 2}, "reproduced", "holds", None),
        ("order: [A, B], at_each: bs", {"A": [9, 1, 1], "B": 2}, "contradicted", "fails", None),
        ("ratio: [B, A], is: 0.1", {"A": 100, "B": 11}, "reproduced", "holds", "matches"),
        ("ratio: [B, A], is: 0.1", {"A": 100, "B": 50}, "contradicted", "holds", "differs"),
        ("ratio: [B, A], is: 0.1", {"A": 100, "B": 200}, "contradicted", "fails", "differs"),
        (
            "ratio: [B, A], is: 0.98, within: 5%",
            {"A": 1, "B": 1.01},
            "reproduced",
            "holds",
            "matches",
        ),
        ("bound: [B, A], at_most: 0.5", {"A": 10, "B": 4}, "reproduced", "holds", None),
        ("bound: [B, A], at_most: 0.5", {"A": 10, "B": 6}, "contradicted", "fails", None),
        ("bound: [B, A], at_least: 0.9", {"A": 10, "B": 8}, "contradicted", "fails", None),
        (TREND, {"A": [1, 2, 3]}, "reproduced", "holds", None),
        (TREND, {"A": [1, 0.99, 3]}, "reproduced", "holds", None),
        (TREND, {"A": [1, 9, 3]}, "contradicted", "fails", None),
        (TREND, {"A": [3, 2, 1]}, "contradicted", "fails", None),
        (TREND.replace("rises", "falls"), {"A": [3, 2, 1]}, "reproduced", "holds", None),
        (
            "alike: [A, B, C], within: 10%",
            {"A": 1, "B": 1.09, "C": 0.92},
            "reproduced",
            "holds",
            None,
        ),
        (
            "alike: [A, B, C], within: 10%",
            {"A": 1, "B": 1, "C": 0.9},
            "contradicted",
            "fails",
            None,
        ),
    ],
)
def test_each_kind(judge, claim, means, verdict, direction, size):
    found = judge(claim, means)
    assert (found["verdict"], found["direction"], found["size"]) == (verdict, direction, size)


@pytest.mark.parametrize("claim", ["order: [A, B]", "alike: [A, B], within: 1%"])
def test_noise_decides_nothing(judge, claim):
    found = judge(claim, {"A": 1, "B": 1}, noise=0.3)
    assert (found["verdict"], found["direction"]) == ("inconclusive", "unclear")


@pytest.mark.parametrize(
    ("options", "verdict", "reason"),
    [
        ({"count": 2}, "inconclusive", "fewer than 3 blocks"),
        ({"direct": True, "flags": ["host-cached"]}, "inconclusive", "did not reach the device"),
        ({"flags": ["mismatch"]}, "inconclusive", "other resources"),
        ({"flags": ["emulated"]}, "not-run", "emulated"),
        ({"host": {"emulated": True}}, "not-run", "emulated"),
        ({"status": "skipped", "reason": "no KVM; turn it on"}, "not-run", "no KVM; turn it on"),
        ({"status": "failed", "reason": "it crashed"}, "not-run", "podman/runc failed: it crashed"),
    ],
)
def test_what_keeps_a_clear_difference_from_a_verdict(judge, options, verdict, reason):
    found = judge("order: [A, B]", {"A": 9, "B": 1}, **options)
    assert (found["verdict"], found["direction"]) == (verdict, None)
    assert reason in found["reason"]


def test_a_claim_for_another_architecture_is_not_run(judge):
    found = judge("order: [A, B], arch: aarch64", {"A": 9, "B": 1})
    assert (found["verdict"], found["host"]) == ("not-run", None)
    assert "aarch64" in found["reason"]


@pytest.mark.parametrize("barred", [False, True])
def test_a_stand_in_shows_beside_its_verdict_unless_it_is_barred(judge, barred):
    used = {"kind": "variant", "stacks": {"podman/gvisor-kvm": "podman/gvisor"}}
    found = judge(
        "order: [A, B]" + (", without_stand_in: gvisor-kvm" if barred else ""),
        {"A": 9, "B": 1},
        host={"stand_ins": {"gvisor-kvm": used}},
        stacks={**STACKS, "B": "podman/gvisor"},
    )
    expected = ("not-run", []) if barred else ("reproduced", ["gvisor for gvisor-kvm"])
    assert (found["verdict"], found["rests_on"]) == expected


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ("order: [A, D]", "unknown name of a stack 'D'"),
        ("order: [A, {stack: B, bs: 8k}]", "unknown bs of this experiment: '8k'"),
        ("order: [A, {stack: B, sb: 4k}]", "the nearest is"),
        ("order: [A, A]", "two of its sides are the same"),
        ("order: [A]", "give two sides"),
        ("ratio: [A, B]", "the key 'is' is missing"),
        ("bound: [A, B]", "give `at_least`, `at_most` or both"),
        ("order: [A, B], at_most: 2", "unknown key for `order`: 'at_most'"),
        ("order: [A, B], alike: [A, B]", "give exactly one of"),
    ],
)
def test_a_mistake_names_its_line(read_suite, claim, message):
    with pytest.raises(Refusal, match=r"mine.yml:10: study.claims\[0\]") as refusal:
        read_suite(SUITE % (False, claim))
    assert message in str(refusal.value)


def test_a_stand_in_never_crosses_runtimes(read_suite):
    crossing = SUITE.replace("gvisor-kvm: {variant: gvisor}", "kata: {variant: runc}")
    with pytest.raises(Refusal, match="runc is a different runtime from kata"):
        read_suite(crossing % (False, "order: [A, B]"))


def test_a_studys_text_stays_text_in_the_report(read_suite, tmp_path):
    study = read_suite(SUITE.replace("says: so", "says: <script>") % (False, "order: [A, B]"))
    samples = studies.blocks(study["cases"][0], "podman/runc", {"bandwidth": 1})
    path = studies.folder(tmp_path / "run", study, samples)
    assert "0 reproduced, 0 contradicted, 0 inconclusive, 1 not-run" in cli("report", path).output
    assert "<b>&lt;script&gt;</b>" in (path / "report.html").read_text()


def test_shares_too_small_to_measure_on_both_sides_decide_nothing(judge):
    sides = ", ".join(f"{{stack: {name}, metric: host_cpu.iowait}}" for name in "AB")
    found = judge(f"order: [{sides}]", {"A": 1, "B": 2})
    assert (found["verdict"], found["reason"][:13]) == ("inconclusive", "on both sides")


@pytest.mark.parametrize(("failing", "verdict"), [("B", "reproduced"), ("AB", "not-run")])
def test_a_failure_decides_only_beside_a_success(read_suite, tmp_path, failing, verdict):
    text = SUITE.replace("bandwidth", "completed") % (False, "bound: [B, A], at_most: 0.5")
    study, failed = read_suite(text), {"status": "failed", "reason": "no room", "metrics": {}}
    samples = [
        {**sample, **(failed if name in failing else {})}
        for name in "AB"
        for case in study["cases"]
        for sample in studies.blocks(case, STACKS[name], {"bandwidth": 1})
    ]
    (found,) = studies.summary(studies.folder(tmp_path / "run", study, samples, h1={}))["claims"]
    assert found["verdict"] == verdict
    assert found["reason"].endswith("failed: no room")
