"""A Pi's heat. The board, its firmware and the clock are fakes."""

import math

import pytest

from testbed.host.linux import pi_throttling
from testbed.planning import host_warnings


class FakeBoard:
    """Cools towards its idle temperature, by two thirds in a minute."""

    def __init__(self, idle, temperature):
        self.idle, self.temperature, self.now = idle, temperature, 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
        self.temperature = self.idle + (self.temperature - self.idle) * math.exp(-seconds / 60)


@pytest.fixture
def run(monkeypatch):
    def samples(idle, start, heat, limit=pi_throttling.COOL):
        """540 of 3 s. Returns the seconds of waiting, how many began warm, and what was said."""
        board, said, warm = FakeBoard(idle, start), [], 0
        monkeypatch.setattr(pi_throttling, "time", board)
        monkeypatch.setattr(pi_throttling, "_temperature", lambda: round(board.temperature, 1))
        cooling = pi_throttling.Cooling(limit, said.append)
        for _ in range(540):
            cooling.wait()
            warm += cooling.is_warm({"temperature": round(board.temperature, 1)})
            board.sleep(3)
            board.temperature += heat
        return board.now - 540 * 3, warm, said

    return samples


def test_a_board_that_can_cool_is_waited_for(run):
    waited, warm, said = run(idle=50, start=81, heat=0.2)
    assert (waited, warm) == (30, 0)
    assert said == ["waiting for the board to cool from 81 to 70 C"]


def test_a_board_that_idles_warm_waits_once(run):
    waited, warm, said = run(idle=74, start=74, heat=0.1)
    assert (waited, warm, len(said)) == (60, 540, 2)
    assert "raise testbed_tuning.cool_below" in said[1]


@pytest.mark.parametrize("idle", [65, 69.9, 74])
def test_all_waits_together_are_bounded(run, idle):
    waited, warm, _ = run(idle, start=idle, heat=5)
    assert 600 < waited <= 600 + 540 * 3 / 4 + 5
    assert warm > 400


def test_the_threshold_is_a_setting(run):
    assert run(idle=74, start=74, heat=0.1, limit=pi_throttling.threshold(78)) == (0, 0, [])
    with pytest.raises(ValueError, match="between 30 and 85"):
        pi_throttling.threshold(158)


def test_the_kernels_file_cannot_rule_out_throttling(tmp_path, monkeypatch):
    (tmp_path / "get_throttled").write_text("0\n")
    monkeypatch.setattr(pi_throttling, "_THROTTLED", str(tmp_path / "get_throttled"))
    monkeypatch.setattr(pi_throttling, "_firmware", lambda *_: None)
    before = pi_throttling.read()
    assert pi_throttling.judge(before, pi_throttling.read()) == (None, True)
    (tmp_path / "get_throttled").write_text("50005\n")
    assert "under-voltage, throttling" in pi_throttling.judge(before, pi_throttling.read())[0]


@pytest.mark.parametrize(
    ("board", "tuning", "words"),
    [
        ({}, {}, []),
        ({"temperature": 72.0}, {}, ["`warm`"]),
        ({"temperature": 72.0}, {"cool_below": 75}, []),
        ({"vcgencmd": False}, {}, ["`throttling-unknown`"]),
        ({"vcgencmd": False, "package": "raspi-utils-core"}, {}, []),
    ],
)
def test_preflight_warns_of_the_flags_to_come(board, tuning, words):
    survey = {"board": {"temperature": 50.0, "vcgencmd": True, "package": None, **board}}
    lines = host_warnings.for_host(survey, tuning, {})
    assert [word for word, line in zip(words, lines, strict=True) if word in line] == words
