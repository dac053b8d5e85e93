"""Finding the lines of a failed program's output that name the cause.

The cause comes first in a usage message or a Go panic, last in a Python traceback, and anywhere in
a log.
"""

from __future__ import annotations

import re

_MAX_LINES = 4
_MAX_CHARACTERS = 700
# A usage message starts within this many lines. Further down, the word is part of a log.
_USAGE_WITHIN = 10

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_LOGRUS = re.compile(r'(?:time="[^"]*" )?level=(\w+) msg=')
_LOGRUS_FIELD = re.compile(r' (?:msg|error)=(?:"((?:[^"\\]|\\.)*)"|(\S+))')
_LOG_NOISE = re.compile(r"(?:warning|info|debug|trace|W|I): |(?:WARN|INFO|DEBU)\[", re.I)
_USAGE = re.compile(r"usage(?::| of )|NAME:$", re.I)
_GO_CRASH = re.compile(r"panic: |fatal error: |SIG[A-Z]+: ")
_TRACEBACK = "Traceback (most recent call last):"
_ERROR = re.compile(
    r"^E: |^(?:ERRO|FATA)\[|(?:^|: |\] )(?:error|fatal|panic)\b[: ]|Kernel panic|panicked at", re.I
)


def _lines(output: str) -> list[str]:
    """Return the non-empty lines, with each logrus record reduced to its level and message."""
    found = []
    for line in _COLOUR.sub("", output).splitlines():
        record = _LOGRUS.match(line)
        if record:
            fields = ": ".join(quoted or bare for quoted, bare in _LOGRUS_FIELD.findall(line))
            message = fields.replace('\\"', '"').replace("\\t", " ").replace("\\n", "\n")
            found += f"{record[1]}: {message}".splitlines()
        elif not line.startswith("@testbed"):
            found.append(line)
    return [line.rstrip() for line in found if line.strip()]


def _exception(lines: list[str]) -> list[str]:
    """Return the exception line of the last Python traceback, if there is one."""
    starts = [number for number, line in enumerate(lines) if line == _TRACEBACK]
    if not starts:
        return []
    return [line for line in lines[starts[-1] + 1 :] if not line[0].isspace()][:1]


def _crash(lines: list[str]) -> list[str]:
    """Return the first line of a Go crash, if there is one."""
    return [line for line in lines if _GO_CRASH.match(line)][:1]


def _before_usage(lines: list[str]) -> list[str]:
    """Return the lines just before a usage message, if there is one."""
    for number, line in enumerate(lines[:_USAGE_WITHIN]):
        if _USAGE.match(line):
            return lines[:number][-_MAX_LINES:]
    return []


def _errors(lines: list[str]) -> list[str]:
    """Return the first errors of a long log and its last line. Later errors are mostly effects."""
    marked = list(dict.fromkeys(filter(_ERROR.search, lines)))
    if not marked or len(lines) <= _MAX_LINES:
        return []
    return [*marked[: _MAX_LINES - 1], lines[-1]]


def _shortened(text: str) -> str:
    """Cut long text in the middle: an error chain starts with what failed, and ends with why."""
    if len(text) <= _MAX_CHARACTERS:
        return text
    return f"{text[: _MAX_CHARACTERS // 2]} ... {text[-_MAX_CHARACTERS // 2 :]}"


def quote(output: str) -> str:
    """Summarise a failed program's output in one line: its cause, or else its last few lines."""
    every = _lines(output)
    lines = [line for line in every if not _LOG_NOISE.match(line)] or every
    chosen = (
        _exception(lines)
        or _crash(lines)
        or _before_usage(lines)
        or _errors(lines)
        or lines[-_MAX_LINES:]
    )
    return _shortened(" | ".join(dict.fromkeys(line.strip() for line in chosen)))


def of(stdout: str, stderr: str) -> str:
    """Summarise the cause of a failure from a program's two output streams.

    It uses stderr, unless that is empty or only stdout has an error, as with sysbench.
    """
    has_errors = any(not _LOG_NOISE.match(line) for line in _lines(stderr))
    if not stderr.strip() or (not has_errors and any(map(_ERROR.search, stdout.splitlines()))):
        return quote(stdout)
    return quote(stderr)
