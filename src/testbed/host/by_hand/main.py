"""The command `testbed-run`: its arguments, the host's lock, signals and exit statuses."""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import signal
import sys
from typing import Iterator, NoReturn, Sequence

from ..common import units
from ..common.errors import InvalidResult, Refusal, SampleFailed
from ..engines import ENGINES
from ..linux import permissions
from ..model import Stack
from ..model.by_hand import ReplayRequest
from ..runner import cleanup
from ..state import runs
from . import catalog, listing, one_command, one_sample

# The exit status of an error of its own, as with `docker run`.
FAILED = 125
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_USAGE = """%(prog)s --list [--usable]
       %(prog)s [--timeout TIME] STACK -- COMMAND [ARGUMENT ...]
       %(prog)s STACK --sample JSON"""


class _Interrupted(BaseException):
    """Raised on a signal. It is no `Exception`, so that it is never taken for a failed sample."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(FAILED, f"{self.format_usage()}{self.prog}: {message}\n")


def _sample(text: str) -> ReplayRequest:
    try:
        request: ReplayRequest = json.loads(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"not valid JSON ({error})") from error
    return request


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """Parse the arguments. All that follows the first `--` is `command`."""
    parser = _Parser(
        prog="testbed-run",
        usage=_USAGE,
        description="Run a command in a new sandbox of a stack, as a sample would be run.",
        epilog=f"The exit status is the command's, or {FAILED} for an error of testbed-run.",
    )
    parser.add_argument("stack", nargs="?", metavar="STACK", help="such as podman/gvisor")
    parser.add_argument("--list", action="store_true", help="show this host's stacks")
    parser.add_argument("--usable", action="store_true", help="list only the stacks that run")
    parser.add_argument(
        "--timeout",
        type=units.duration,
        default=86400,
        metavar="TIME",
        help="kill the command after this time, such as 30s (default: a day)",
    )
    parser.add_argument(
        "--sample",
        type=_sample,
        metavar="JSON",
        help="take a sample that `testbed replay` has described",
    )
    split = argv.index("--") if "--" in argv else len(argv)
    options, extra = parser.parse_known_args(argv[:split])
    options.command = argv[split + 1 :]
    if extra:
        parser.error(f"unknown argument {extra[0]!r}; put -- before the command")
    modes = [options.list, options.sample is not None, bool(options.command)]
    if modes.count(True) != 1 or options.list == bool(options.stack):
        parser.error("give --list, or a stack with either a command or --sample")
    return options


def _note(text: str) -> None:
    # After a hang-up there is no terminal to tell.
    with contextlib.suppress(OSError):
        print(f"testbed-run: {text}", file=sys.stderr, flush=True)


def _ignore_signals() -> None:
    for number in _SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def _interrupt(number: int, _frame: object) -> None:
    _ignore_signals()
    raise _Interrupted(number)


@contextlib.contextmanager
def _using_host(stack: Stack) -> Iterator[None]:
    """Hold the host's lock, and remove the sandboxes however the block ends."""
    if os.geteuid():
        raise Refusal("only root can start a sandbox; use sudo")
    with runs.by_hand():
        exposed = permissions.exposed(permissions.sources())
        if exposed:
            raise Refusal(exposed)
        os.umask(0o022)
        cleanup.remove_shared()
        try:
            yield
        finally:
            _ignore_signals()
            for line in cleanup.remove_of(ENGINES[stack["engine"]], stack["client"]):
                _note(line)


def _run(options: argparse.Namespace) -> int:
    if options.list:
        print(listing.text(catalog.read(), options.usable), flush=True)
        return 0
    stack = catalog.runnable(options.stack)["stack"]
    with _using_host(stack):
        if options.command:
            return one_command.run(stack, options.command, options.timeout, _note)
        one_sample.run(stack, options.sample, _note)
    return 0


def main() -> None:
    options = parse(sys.argv[1:])
    for number in _SIGNALS:
        # `nohup` has one of them ignored.
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _interrupt)
    try:
        status = _run(options)
    except _Interrupted as interruption:
        status = 128 + interruption.args[0]
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain on flushing at its exit.
        os._exit(128 + signal.SIGPIPE)
    except (Refusal, SampleFailed, InvalidResult, OSError) as error:
        _note(str(error))
        status = FAILED
    sys.exit(status)
