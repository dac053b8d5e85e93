"""Runs an operator's command in one sandbox, and passes on its output and exit status."""

from __future__ import annotations

import sys
from typing import BinaryIO, Callable, Sequence

from ..common import paths
from ..common.errors import Refusal, SampleFailed
from ..common.transcript import Transcript
from ..engines import ENGINES, wrapper
from ..engines.base import Spec
from ..model import Stack
from ..provision import image
from . import tiny_image


class Relay:
    """Copies a sandbox's growing output to two streams, without the wrapper's report."""

    def __init__(self, stdout: BinaryIO, stderr: BinaryIO) -> None:
        self._streams = (stdout, stderr)
        self._copied = [0, 0]

    def __call__(self, stdout: bytes | bytearray, stderr: bytes | bytearray) -> None:
        """Take all of the output so far, and copy what is new."""
        # Up to the end of the report, stderr is the engine's and the wrapper's.
        self._copied[1] = self._copied[1] or wrapper.report_length(stderr)
        outputs = (stdout, stderr) if self._copied[1] else (stdout,)
        for index, output in enumerate(outputs):
            if len(output) > self._copied[index]:
                self._streams[index].write(output[self._copied[index] :])
                self._streams[index].flush()
                self._copied[index] = len(output)


def choose_image(stack: Stack, note: Callable[[str], None]) -> str:
    """The digest of the workload image if the host has one, and otherwise of the tiny image."""
    digest = image.on_host(paths.STANDARD_IMAGE)
    if digest:
        return digest
    tiny = tiny_image.current() or tiny_image.build()
    for program in ENGINES[stack["engine"]].image_programs:
        if program not in tiny["programs"]:
            raise Refusal(
                f"this host has no workload image, and {stack['name']} needs {program} in the tiny "
                f"image; install {program} on the host, or provision a suite"
            )
    note("this host has no workload image; using the tiny image, which has a shell and basic tools")
    return tiny["digest"]


def run(stack: Stack, argv: Sequence[str], timeout: float, note: Callable[[str], None]) -> int:
    """Run a command, and return its exit status. Raises SampleFailed if it has none."""
    digest = choose_image(stack, note)
    image.load_for(stack, digest)
    transcript, relay = Transcript(timeout), Relay(sys.stdout.buffer, sys.stderr.buffer)
    with ENGINES[stack["engine"]](Spec(stack, digest), transcript) as sandbox:
        transcript.main, transcript.on_output = None, relay
        try:
            result = sandbox.run(wrapper.untimed(argv))
        except SampleFailed:
            failed = transcript.main
            if not failed or not wrapper.reported(failed.stderr):
                raise
            if failed.status is None:
                raise SampleFailed(f"the command was killed: {failed.aborted}") from None
            result = failed
            sandbox.check_report(result.stderr)
    relay(result.stdout, result.stderr)
    assert result.status is not None
    # A negative status is the number of a signal.
    return result.status if result.status >= 0 else 128 - result.status
