"""Running a command with a deadline and a limit on its output."""

import time

from testbed.host.common import process
from testbed.host.linux import procfs


def test_a_deadline_ends_a_program_that_ignores_sigterm_and_its_children():
    result = process.run(["sh", "-c", "trap '' TERM; sleep 60 & echo $!; wait"], 0.5)
    assert (result.status, result.aborted[:6]) == (None, "no end")
    assert result.seconds < 10
    time.sleep(0.2)
    assert int(result.stdout) not in [entry.pid for entry in procfs.processes()]


def test_endless_output_is_cut_off():
    assert process.run(["yes"], 60).aborted == "more than 16 MiB of output"


def test_first_output_is_timed_apart_from_the_end():
    result = process.run(["sh", "-c", "echo x >&2; sleep 0.2; echo y; sleep 0.3"], 60)
    assert 0.2 <= result.first_output <= result.seconds - 0.2
