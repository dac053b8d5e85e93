"""Finding the names of a run's hosts in text, for `testbed pack --anonymous`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from testbed.host.model import HostRecord, RunRecord

# Every machine has it, and so do the names of the testbed's images.
_EVERYBODYS = "localhost"
_DOMAIN = r"(?:\.\w[\w-]*)*"
# A name can follow an escaped line break in JSON, or a terminal's colour code.
_AFTER_ESCAPE = r"(?<=\\[nrt])|(?<=\[m)|(?<=\[\dm)|(?<=[\[;]\d\dm)"
# Where programs print the name of their machine: `uname -a`, sysstat, and a kernel's builder.
# Its groups are the text before the name.
PRINTED = re.compile(
    r"(\bLinux )(?!version )[\w.-]+(?= \d+\.\d+\.\d\S* #)"
    r"|(\bLinux \d+\.\d+\.\d\S* \(|\bLinux version \S+ \((?=\S+@))[^\s()]+(?=\))"
)


def aliases(run: RunRecord) -> dict[str, str]:
    """Return the name that each of the inventory's hosts has in an anonymous run."""
    return {name: f"host{number}" for number, name in enumerate(run["hosts"], 1)}


def spellings(by_host: Mapping[str, str], hosts: Iterable[HostRecord]) -> dict[str, str]:
    """Add to the aliases what the machines call themselves, and each name without its domain."""
    found = dict(by_host)
    for host in hosts:
        if host.get("hostname") and host["host"] in by_host:
            found.setdefault(host["hostname"], by_host[host["host"]])
    for name, alias in list(found.items()):
        short = name.partition(".")[0]
        if short and not short.isdigit():
            found.setdefault(short, alias)
    return {name: alias for name, alias in found.items() if name not in (alias, _EVERYBODYS)}


def pattern(name: str) -> str:
    """Return a regular expression for a name, with any domain after it."""
    escaped = re.escape(name)
    if name.isalpha() or not re.search(r"[A-Za-z]", name):
        # Within a path or a longer name, a plain word usually means something else.
        start = rf"(?:(?<=://)|{_AFTER_ESCAPE}|(?<![\w./-]))(?!(?<=@)testbed )"
        return rf"{start}{escaped}{_DOMAIN}(?![\w-])"
    return as_word(name) + _DOMAIN


def as_word(name: str) -> str:
    """Return a regular expression for a name in any case, with no letter or digit beside it."""
    return rf"(?:{_AFTER_ESCAPE}|(?<![A-Za-z0-9]))(?i:{re.escape(name)})(?![A-Za-z0-9])"
