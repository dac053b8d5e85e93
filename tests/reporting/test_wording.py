"""The sentences that open the report, and the plain wording of stored sentences."""

import pytest
from runs import cli, made_up, series

from testbed.reporting import differences, rewording, words
from testbed.reporting.overview import Topic
from testbed.results import stored_text


def area(name, verdict, cost, low, high, cases=1, left_out=0):
    return {
        "host": "h1",
        "area": name,
        "stack": "podman/crun",
        "cost": cost,
        "low": low,
        "high": high,
        "verdict": verdict,
        "cases": cases,
        "left_out": left_out,
        "flags": [],
    }


@pytest.mark.parametrize(
    ("numbers", "sentence"),
    [
        ((1.01, 0.95, 1.083), "no clear difference (within 9%)."),
        ((0.9, 0.82, 1.03), "no clear difference (within 22%)."),
        ((1.01, 0.72, 1.42), "no clear difference (within 42%)."),
        ((1.2, 0.6, 2.4), "no clear difference (1.67 times cheaper to 2.4 times costlier)."),
        ((1.2, None, None), "no clear difference (1.20 times costlier in a single block)."),
        ((1.01, 0.95, 1.083, 1, 2), "no clear difference (within 9%), without 2 case(s)."),
        ((None, None, None, 0, 1), "no fair comparison."),
    ],
)
def test_an_inconclusive_area_says_how_large_a_difference_could_be(numbers, sentence):
    areas = [area("CPU", "worse", 2, 1.9, 2.1), area("file I/O", "inconclusive", *numbers)]
    assert words.answer(areas, {"CPU": Topic("CPU", differences.SPEED)}) == {
        "podman/crun": f"CPU: 2.0 times slower. File I/O: {sentence}"
    }


@pytest.mark.parametrize(
    ("metric", "ratio", "text"),
    [
        (("fio", "bandwidth", "B/s", "higher"), 1 / 5.4, "5.4 times slower"),
        (("lifecycle", "first_output", "s", "lower"), 0.056, "18 times faster"),
        (("syscall", "index", "1", "higher"), 0.0156, "64 times slower"),
        (("footprint", "mean", "B", "lower"), 3, "3.0 times more"),
        (("fio", "cpu_per_gib", "s", "lower"), 0.8, "1.25 times less"),
        (("density", "count", "1", "higher"), 0.5, "2.0 times less"),
        (("fio", "iops", "1/s", "higher"), 1.001, "no difference"),
    ],
)
def test_a_difference_is_a_factor_above_one_and_a_word_that_suits_the_metric(metric, ratio, text):
    cost = differences.as_cost({"ratio": ratio, "low": None, "high": None}, metric[3])
    assert differences.phrase(cost["ratio"], differences.direction(*metric)) == text


def test_stored_sentences_with_numbers_are_reworded():
    step = stored_text.TREND_STEP.format(bounds="at least 0.8")
    assert rewording.requirement(step) == "must not drop below 0.8 times the step before"
    assert rewording.requirement("above 1") == "must be above 1"
    shared = stored_text.SAME_VERDICT.format(count=2, total=3) + ", such as a"
    assert rewording.reason(shared) == (
        "this is the verdict of 2 of the 3 claims that it combines, such as a"
    )
    assert rewording.reason("podman/runc failed: no room") == "podman/runc failed: no room"


def test_the_summary_keeps_a_released_sentence_and_the_reader_gets_the_plain_one(tmp_path, sample):
    samples = series(sample, "podman/runc", 1) + series(sample, "native", 2, flags=["not-evicted"])
    run = made_up(tmp_path / "run", samples)
    printed = cli("report", run).stdout
    stored = "a cold cache was asked, and one side kept the file cached"
    assert stored in (run / "summary.json").read_text()
    for shown in (printed, (run / "report.html").read_text()):
        assert "asked for a cold cache, but a stack kept the file cached" in shown
        assert stored not in shown
