"""The line of an error that names its cause. The files are from real programs; one is shortened."""

import sys

import pytest
from conftest import ROOT

from testbed.host.common import causes, process

OUTPUTS = ROOT / "tests/error_outputs"


def complaint(script, program=("sh", "-c")):
    return process.run([*program, script], 60).complaint()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("podman-runsc-flag", "flag provided but not defined: -platfrom"),
        ("go-panic", "panic: assignment to entry in nil map"),
        ("go-fatal", "fatal error: all goroutines are asleep - deadlock!"),
        ("runc-no-bundle", "error: runc run failed: JSON specification file config.json not found"),
        (
            "containerd-config",
            "containerd: failed to load TOML from c.toml: expected containerd config version "
            "equal to or less than `4`, got `9`",
        ),
    ],
)
def test_the_cause_is_quoted_and_nothing_else(name, cause):
    assert causes.quote((OUTPUTS / f"{name}.txt").read_text()) == cause


def test_a_traceback_gives_its_last_exception():
    script = "try: {}['a']\nexcept KeyError: int('x')"
    assert complaint(script, (sys.executable, "-c")) == (
        "exit status 1: ValueError: invalid literal for int() with base 10: 'x'"
    )


def test_an_error_after_its_usage_is_found():
    script = """import argparse
parser = argparse.ArgumentParser('tool')
for number in range(40): parser.add_argument(f'--option-{number}')
parser.parse_args(['--nope'])"""
    assert complaint(script, (sys.executable, "-c")) == (
        "exit status 2: tool: error: unrecognized arguments: --nope"
    )


def test_an_early_error_of_a_long_log_is_kept_with_the_last_line():
    script = "(seq 9; echo 'E: no such package'; seq 9; echo gave up) >&2; exit 1"
    assert complaint(script) == "exit status 1: E: no such package | gave up"


def test_warnings_give_way_to_the_cause():
    script = "(echo no luck; seq -f 'level=warning msg=w%g' 9) >&2; exit 3"
    assert complaint(script) == "exit status 3: no luck"


def test_an_error_on_stdout_is_found_behind_the_wrappers_marks():
    script = "echo '@testbed start' >&2; echo {}; exit 1"
    assert complaint(script.format("FATAL: no file")) == "exit status 1: FATAL: no file"
    assert complaint(script.format("42 events")) == "exit status 1"


def test_without_a_sign_the_last_lines_are_quoted():
    assert complaint("seq 9; exit 1") == "exit status 1: 6 | 7 | 8 | 9"


def test_a_long_line_keeps_both_of_its_ends():
    quoted = causes.quote(f"create failed: {'x' * 5000}: permission denied")
    assert quoted.startswith("create failed")
    assert quoted.endswith("permission denied")
    assert len(quoted) < 720
