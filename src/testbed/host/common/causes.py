"""Finding the lines of a failed program's output that name the cause.

It comes first in a usage dump or a Go panic, last in a Python traceback, and anywhere in a log.
"""

from __future__ import annotations

import re

_MOST_LINES = 4
_MOST_CHARACTERS = 700
# A usage dump follows its complaint closely. Further down, the word is part of a log.
_USAGE_WITHIN = 10

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_LOGRUS = re.compile(r'(?:time="[^"]*" )?level=(\w+) msg=')
_LOGRUS_FIELD = re.compile(r' (?:msg|error)=(?:"((?:[^"\\]|\\.)*)"|(\S+))')
_CHATTER = re.compile(r"(?:warning|info|debug|trace|W|I): |(?:WARN|INFO|DEBU)\[", re.I)
_USAGE = re.compile(r"usage(?::| of )|NAME:$", re.I)
_GO_CRASH = re.compile(r"panic: |fatal error: |SIG[A-Z]+: ")
_TRACEBACK = "Traceback (most recent call last):"
_ERROR = re.compile(
    r"^E: |^(?:ERRO|FATA)\[|(?:^|: |\] )(?:error|fatal|panic)\b[: ]|Kernel panic|panicked at", re.I
)


def _lines(output: str) -> list[str]:
    """The lines that say something, with a logrus record reduced to its level and message."""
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
    """The first line that is not indented after the last traceback's heading."""
    starts = [number for number, line in enumerate(lines) if line == _TRACEBACK]
    if not starts:
        return []
    return [line for line in lines[starts[-1] + 1 :] if not line[0].isspace()][:1]


def _crash(lines: list[str]) -> list[str]:
    return [line for line in lines if _GO_CRASH.match(line)][:1]


def _before_usage(lines: list[str]) -> list[str]:
    for number, line in enumerate(lines[:_USAGE_WITHIN]):
        if _USAGE.match(line):
            return lines[:number][-_MOST_LINES:]
    return []


def _errors(lines: list[str]) -> list[str]:
    """The first errors of a long log, of which the later ones follow, and its last line."""
    marked = list(dict.fromkeys(filter(_ERROR.search, lines)))
    if not marked or len(lines) <= _MOST_LINES:
        return []
    return [*marked[: _MOST_LINES - 1], lines[-1]]


def _shortened(text: str) -> str:
    """Cut in the middle: a chain of errors starts with what failed, and ends with why."""
    if len(text) <= _MOST_CHARACTERS:
        return text
    return f"{text[: _MOST_CHARACTERS // 2]} ... {text[-_MOST_CHARACTERS // 2 :]}"


def quote(output: str) -> str:
    """The cause in one line. Where no line stands out, the output's last few."""
    every = _lines(output)
    lines = [line for line in every if not _CHATTER.match(line)] or every
    chosen = (
        _exception(lines)
        or _crash(lines)
        or _before_usage(lines)
        or _errors(lines)
        or lines[-_MOST_LINES:]
    )
    return _shortened(" | ".join(dict.fromkeys(line.strip() for line in chosen)))


def of(stdout: str, stderr: str) -> str:
    """The cause from stderr, unless that is empty or only stdout has an error, as with sysbench."""
    complains = any(not _CHATTER.match(line) for line in _lines(stderr))
    if not stderr.strip() or (not complains and any(map(_ERROR.search, stdout.splitlines()))):
        return quote(stdout)
    return quote(stderr)
