"""Each kind of claim, both ways, on made-up samples."""

import pytest
import studies

from testbed.host.common.errors import Refusal
from testbed.results.study import wording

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
        """A mean is a number, or a list with one for each block size.

        `more` is YAML to add to the study, and `change` edits the list of samples.
        """
        study = read_suite(SUITE % (direct, claim) + options.pop("more", ""))
        study.update(options.pop("suite", {}))
        change, metric = options.pop("change", list), options.pop("metric", "bandwidth")
        samples = [
            each
            for name, mean in means.items()
            for case, value in zip(
                study["cases"], mean if isinstance(mean, list) else [mean] * 3, strict=True
            )
            for each in studies.blocks(case, stacks[name], {metric: value}, **options)
        ]
        path = tmp_path / f"run-{len([*tmp_path.glob('run-*')])}"
        judged.summary = studies.summary(
            studies.folder(path, study, change(samples), h1=host or {})
        )
        return judged.summary["claims"][0]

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
        ("ratio: [B, A], is: 0.1", {"A": 100, "B": 50}, "reproduced", "holds", "differs"),
        ("ratio: [B, A], is: 0.1", {"A": 100, "B": 1}, "reproduced", "holds", "differs"),
        ("ratio: [B, A], is: 1", {"A": 100, "B": 90}, "reproduced", "holds", "matches"),
        ("ratio: [B, A], is: 0.1", {"A": 100, "B": 200}, "contradicted", "fails", "differs"),
        ("ratio: [B, A], is: 0.98", {"A": 1, "B": 1.01}, "contradicted", "fails", "matches"),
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
        ("alike: [A, B], within: 5%, margin: mine", "unknown owner of a margin 'mine'"),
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


def test_shares_too_small_to_measure_on_both_sides_decide_nothing(judge):
    sides = ", ".join(f"{{stack: {name}, metric: host_cpu.iowait}}" for name in "AB")
    found = judge(f"order: [{sides}]", {"A": 1, "B": 2})
    assert (found["verdict"], found["reason"][:13]) == ("inconclusive", "on both sides")


def edited(which, **changes):
    """Change the samples of some stacks: all of them, or only those of `block`."""
    block = changes.pop("block", None)
    stacks = [STACKS[name] for name in which]

    def applies(each):
        return each["stack"] in stacks and block in (None, each["block"])

    return lambda samples: [{**each, **changes} if applies(each) else each for each in samples]


FAILED = {"status": "failed", "reason": "it hit the deadline", "metrics": {}}
COMPLETES = "order: [{stack: A, metric: completed}, {stack: B, metric: completed}]"


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        (edited("B", **FAILED), "reproduced"),
        (edited("A", **FAILED), "contradicted"),
        (edited("", **FAILED), "contradicted"),
        (edited("AB", **FAILED), "not-run"),
        (edited("B", **FAILED, incidental=True), "not-run"),
        (edited("B", **{**FAILED, "reason": "fio: No space left on device"}), "not-run"),
    ],
)
def test_only_a_tools_own_failure_beside_a_success_is_not_completing(judge, change, verdict):
    assert judge(COMPLETES, {"A": 1, "B": 1}, change=change)["verdict"] == verdict


def retaken(name, **other):
    """As after a resume: one sample failed, and then was taken again."""

    def change(samples):
        first = next(each for each in samples if each["stack"] == STACKS[name])
        return [{**first, **FAILED, "repeated": True, **other}, *samples]

    return change


@pytest.mark.parametrize(
    ("claim", "change", "verdict"),
    [
        ("order: [A, B]", edited("A", block=3, **FAILED), "inconclusive"),
        ("order: [A, B]", retaken("A"), "inconclusive"),
        ("order: [A, B]", retaken("A", incidental=True), "reproduced"),
        ("order: [A, B]", retaken("B"), "reproduced"),
        ("order: [B, A]", retaken("B"), "contradicted"),
        ("order: [B, A]", retaken("A"), "inconclusive"),
        ("alike: [A, B], within: 50%", retaken("A"), "inconclusive"),
        ("alike: [A, B], within: 50%", retaken("B"), "inconclusive"),
    ],
)
def test_a_failure_counts_against_its_stack(judge, claim, change, verdict):
    found = judge(claim, {"A": 1.2, "B": 1}, count=4, change=change)
    assert found["verdict"] == verdict
    assert ("hit the deadline" in (found["reason"] or "")) == (verdict == "inconclusive")


def test_a_trend_needs_support_at_each_step(judge):
    def scatter(samples):
        for each, factor in zip(samples[-3:], (0.2, 0.5, 1.2), strict=True):
            each["metrics"]["bandwidth"]["value"] *= factor
        return samples

    found = judge(TREND, {"A": [1, 100, 100]}, change=scatter)
    assert found["ratios"][0]["low"] > 1
    assert found["verdict"] == "inconclusive"


WHOLE_HOST = {"host_cpu": {"user": 200, "system": 0, "iowait": 0, "softirq": 0, "guest": 0}}
SAME_CPU = "alike: [{stack: A, metric: host_cpu}, {stack: B, metric: host_cpu}], within: 10%"


@pytest.mark.parametrize(
    ("change", "verdict", "words"),
    [
        (list, "reproduced", ""),
        (edited("AB", evidence=WHOLE_HOST), "not-run", "the whole host's"),
        (edited("B", flags=["cpu-spoiled"]), "not-run", "other load"),
        (edited("B", block=0, flags=["cpu-spoiled"]), "inconclusive", "fewer than 3 blocks"),
    ],
)
def test_only_the_sandboxes_own_unspoiled_cpu_time_decides(judge, change, verdict, words):
    found = judge(SAME_CPU, {"A": 90, "B": 91}, metric="host_cpu.user", change=change)
    assert found["verdict"] == verdict
    assert words in (found["reason"] or "")


def test_a_busy_host_does_not_make_two_stacks_alike(judge):
    def busy(samples):
        return [{**each, "evidence": {**each["evidence"], **WHOLE_HOST}} for each in samples]

    found = judge(SAME_CPU, {"A": 40, "B": 90}, metric="host_cpu.user", change=busy)
    assert found["verdict"] == "contradicted"


def test_rounding_decides_nothing_finer_than_itself(judge):
    def in_seconds(samples):
        for each in samples:
            each["metrics"]["bandwidth"]["unit"] = "s"
        return samples

    found = judge("alike: [A, B], within: 5%", {"A": 3, "B": 3}, noise=0, change=in_seconds)
    assert (found["verdict"], found["reason"][:15]) == ("inconclusive", "the tool rounds")


def spread(amount):
    """Give each of A's cases the same three values around its mean."""

    def change(samples):
        for each in (each for each in samples if each["stack"] == STACKS["A"]):
            each["metrics"]["bandwidth"]["value"] *= 1 + amount * (each["block"] - 1)
        return samples

    return change


def test_related_checks_lend_each_other_their_variance(judge):
    means, change = {"A": 1.1, "B": 1}, spread(0.05)
    alone = judge("order: [{stack: A, bs: 4k}, {stack: B, bs: 4k}]", means, change=change)
    together = judge("order: [A, B], at_each: bs", means, change=change)
    assert (alone["verdict"], together["verdict"]) == ("inconclusive", "reproduced")


def test_stopping_on_the_data_widens_an_interval(judge, read_suite):
    cases = read_suite("repetitions: auto" + SUITE % (False, "order: [A, B]"))["cases"]
    fixed, sequential = (
        judge("order: [A, B]", {"A": 2, "B": 1}, change=spread(0.05), suite=suite)["ratios"][0]
        for suite in ({}, {"cases": cases})
    )
    assert sequential["low"] < fixed["low"] < fixed["high"] < sequential["high"]


def test_a_contradiction_is_corrected_for_the_number_of_claims(judge):
    claim = "order: [B, A], at_each: bs"
    alone = judge(claim, {"A": [1.09, 0.5, 0.5], "B": 1}, change=spread(0.05))
    among = judge(claim, {"A": [1.09, 1.001, 1.002], "B": 1}, change=spread(0.05))
    assert alone["ratios"][0]["high"] == pytest.approx(among["ratios"][0]["high"])
    assert (alone["verdict"], among["verdict"]) == ("contradicted", "inconclusive")
    assert "chance" in among["reason"]


@pytest.mark.parametrize(
    ("options", "setup", "words"),
    [
        ({}, "as-published", ("reproduced", "contradicted")),
        (
            {"more": "  setups: [{cpu: Xeon, cpus: 3}]"},
            "as-published",
            ("reproduced", "contradicted"),
        ),
        ({"more": "  setups: [{virtual: false}]"}, "differs", ("holds here", "does not hold here")),
        (
            {"suite": {"scale": 0.1}},
            "trial",
            ("holds in this trial", "does not hold in this trial"),
        ),
    ],
)
def test_a_verdict_names_what_was_tested(judge, options, setup, words):
    holds, fails = (judge("order: [A, B]", {"A": a, "B": 2}, **options) for a in (3, 1))
    assert (holds["setup"], fails["setup"]) == (setup, setup)
    assert (wording.verdict(holds), wording.verdict(fails)) == words
    assert wording.verdict(judge.summary["statements"][0]) == words[1]
    assert fails["verdict"] == ("inconclusive" if setup == "trial" else "contradicted")


def test_a_claim_lists_only_the_differences_that_bear_on_it(judge):
    more = """
  setups: [{cpus: 64, versions: {runc: "1.0", crun: "0.1"}}]
  differences:
    - {what: all, published: a, here: b}
    - {what: of A, published: a, here: b, names: A, experiments: io}
    - {what: of C, published: a, here: b, names: C}
    - {what: of CPU time, published: a, here: b, metrics: host_cpu}
"""
    proven = studies.example_host()["stacks"]["podman/runc"]
    stacks = {
        f"podman/{name}": {**proven, "components": {"runtime": name}} for name in ("runc", "crun")
    }
    found = judge("order: [A, B]", {"A": 3, "B": 2}, more=more, host={"stacks": stacks})
    assert [each["what"] for each in found["differences"]] == ["all", "of A", "CPUs", "runc"]


def test_a_claim_that_selects_a_size_needs_the_full_size(read_suite):
    text = SUITE.replace("direct: %s", "size: [1g, 2g]").replace("bandwidth", "bandwidth, stack: A")
    (sizes,) = read_suite(text % "order: [{size: 1g}, {size: 2g}]")["study"]["claims"]
    (blocks,) = read_suite(text % "order: [{bs: 4k}, {bs: 1m}]")["study"]["claims"]
    assert (sizes.get("without_scale"), blocks.get("without_scale")) == (True, None)


@pytest.mark.parametrize(
    ("claim", "margin"),
    [
        ("order: [A, B]", None),
        ("bound: [A, B], at_least: 1.2", "ours"),
        ("bound: [A, B], at_least: 1.2, margin: paper", "paper"),
    ],
)
def test_a_margin_is_ours_unless_the_suite_says_otherwise(judge, claim, margin):
    assert judge(claim, {"A": 3, "B": 2})["margin"] == margin


def test_statements_and_conclusions_combine_the_claims_that_ran(judge):
    more = "  conclusions: [{says: A leads, place: the end, claims: it, chart: it.b}]"
    judge("order: [A, each], each: {stack: [B, C]}, is: 2", {"A": 3, "B": 2}, more=more)
    (statement,), (conclusion,) = judge.summary["statements"], judge.summary["conclusions"]
    for whole in (statement, conclusion):
        assert (whole["claims"], whole["verdict"]) == (["it.b", "it.c"], "reproduced")
        assert whole["parts"] == {"reproduced": 1, "not-run": 1}
    (ratio,) = conclusion["ratios"]
    assert (ratio["label"], ratio["published"]) == ("A ÷ B", 2)
    assert ratio["ratio"] == pytest.approx(1.5, 0.01)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("conclusions: [{says: a, place: b, claims: is}]", "unknown earlier claim 'is'"),
        ("conclusions: [{says: a, place: b, claims: it, figure: c}]", "unknown title of a figure"),
        ("differences: [{what: a, published: b, here: c, names: D}]", "unknown name of a stack"),
        ("differences: [{what: a, published: b, here: c, experiments: x}]", "unknown experiment"),
    ],
)
def test_a_mistake_beside_the_claims_names_its_line(read_suite, more, message):
    with pytest.raises(Refusal, match=rf"mine.yml:11: .*{message}"):
        read_suite(SUITE % (False, "order: [A, B]") + f"  {more}")
