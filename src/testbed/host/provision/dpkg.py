"""The state of the host's packages, and whether an interrupted install was the testbed's."""

from __future__ import annotations

import fcntl
import re
import time
from pathlib import Path
from typing import NamedTuple, Sequence

from ..common import process
from ..common.errors import Refusal
from ..state import ledger

LOCK_WAIT = 600
_DATABASE = Path("/var/lib/dpkg")
# A package that only waits for triggers works, and the next run of apt processes them.
_INSTALLED = ("installed", "triggers-awaited", "triggers-pending")
_UNFINISHED = ("half-installed", "unpacked", "half-configured")


class Package(NamedTuple):
    """One package in dpkg's database."""

    name: str
    status: str
    held: bool


class Transaction(NamedTuple):
    """The packages that one of the testbed's apt commands changes."""

    # The testbed installed these, so it may remove them again.
    added: Sequence[str] = ()
    upgraded: Sequence[str] = ()


def _packages() -> list[Package]:
    fields = "-f=${Package} ${db:Status-Status} ${db:Status-Want}\\n"
    rows = map(str.split, process.output(["dpkg-query", "-W", fields], 300).splitlines())
    return [Package(name, status, want == "hold") for name, status, want in rows]


def installed() -> dict[str, bool]:
    """Return whether each installed package is held, by name."""
    return {each.name: each.held for each in _packages() if each.status in _INSTALLED}


def versions() -> dict[str, str]:
    """Return the full version of each installed package, by name."""
    fields = "-f=${Package} ${db:Status-Status} ${Version}\\n"
    rows = map(str.split, process.output(["dpkg-query", "-W", fields], 300).splitlines())
    return {row[0]: row[2] for row in rows if row[1] in _INSTALLED}


def unfinished() -> dict[str, str]:
    """Return the status of each partly installed package, by name."""
    return {each.name: each.status for each in _packages() if each.status in _UNFINISHED}


def owners(programs: Sequence[Path]) -> list[str]:
    """Return the packages that own these files."""
    listing = process.run(["dpkg-query", "--search", *map(str, programs)], 300).text
    return re.findall(r"^([^\s:]+): /", listing, re.M)


def _needs_repair() -> bool:
    """Return whether dpkg has unfinished packages or journal entries, which block apt."""
    return bool(unfinished()) or any(_DATABASE.glob("updates/[0-9]*"))


def _is_locked() -> bool:
    """Return whether another process holds one of dpkg's locks."""
    for lock in _DATABASE.glob("lock*"):
        with lock.open("rb") as stream:
            try:
                fcntl.lockf(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError):
                return True
    return False


def interrupted() -> bool:
    """Return whether dpkg was interrupted. It first waits for any install that is running."""
    deadline = time.monotonic() + LOCK_WAIT
    while _needs_repair():
        if not _is_locked():
            # It may have ended between the two checks.
            return _needs_repair()
        if time.monotonic() > deadline:
            raise Refusal(
                f"another program has been installing packages for {LOCK_WAIT} s; let it end, "
                "and run again"
            )
        time.sleep(1)
    return False


def begin(transaction: Transaction) -> None:
    """Record in the ledger that an apt command is about to change these packages."""
    added, upgraded = list(transaction.added), list(transaction.upgraded)
    ledger.note("transaction", {"added": added, "upgraded": upgraded})


def end() -> None:
    """Clear the ledger's record of the current apt command."""
    if any(ledger.read("transaction").values()):
        begin(Transaction())


def _has_triggers(name: str) -> bool:
    """Return whether other packages can trigger this one."""
    lists = [*_DATABASE.glob(f"info/{name}.triggers"), *_DATABASE.glob(f"info/{name}:*.triggers")]
    return any(re.search(r"^interest", path.read_text(), re.M) for path in lists)


def own_transaction() -> Transaction | None:
    """Return the testbed's interrupted command if it explains every unfinished package."""
    noted, left = ledger.read("transaction"), unfinished()
    if not noted:
        # An older ledger has only the packages that were added.
        added = list(ledger.read("packages"))
        return Transaction(added) if left and left.keys() <= set(added) else None
    own = Transaction(noted["added"], noted["upgraded"])
    if not own.added and not own.upgraded:
        return None
    others = left.keys() - {*own.added, *own.upgraded}
    # A package such as man-db is half-configured while it runs a trigger for ours.
    if all(left[name] == "half-configured" and _has_triggers(name) for name in others):
        return own
    return None


def describe() -> str:
    """Return a message that lists the unfinished packages and says how to complete them."""
    left = [f"{name} is {status}" for name, status in sorted(unfinished().items())]
    if len(left) > 8:
        left[8:] = [f"and {len(left) - 8} more, which `dpkg --audit` lists"]
    return (
        f"{', '.join(left) or 'dpkg was interrupted'}; on the host, run `dpkg --configure -a` "
        "and `apt-get --fix-broken install`, then run again"
    )
