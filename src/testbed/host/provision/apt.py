"""Installing and removing packages with apt's commands.

Ansible's apt module is not used: it needs python3-apt, which --check cannot install.
"""

from __future__ import annotations

import os
import re
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Collection, Sequence

from ..common import process
from ..common.errors import Refusal, Unavailable
from ..common.paths import ENVIRONMENT
from ..state import ledger
from . import dpkg
from .dpkg import installed as installed

HELPER = "/usr/lib/apt/apt-helper"
NO_CACHES = ("--option=Dir::Cache::pkgcache=", "--option=Dir::Cache::srcpkgcache=")
_UNATTENDED = (
    "--yes",
    "--quiet",
    "--no-install-recommends",
    f"--option=DPkg::Lock::Timeout={dpkg.LOCK_WAIT}",
    "--option=DPkg::Options::=--force-confold",
)


def environment() -> dict[str, str]:
    """Return the environment for apt, which keeps the host's proxy settings.

    It turns off Ubuntu's needrestart, which would restart services, Docker among them.
    """
    quiet = {"DEBIAN_FRONTEND": "noninteractive", "NEEDRESTART_SUSPEND": "1"}
    return {**os.environ, **ENVIRONMENT, **quiet}


def without_passwords(message: str) -> str:
    """Remove credentials from the URLs in a message. apt and pip may quote a mirror or proxy."""
    return re.sub(r"(?<=://)[^/\s]+@", "", message)


@dataclass(frozen=True)
class Offer:
    """One version of a package that apt can download."""

    package: str
    version: str
    depends: str

    def __str__(self) -> str:
        return f"{self.package}={self.version}"


def parse_offers(listing: str) -> list[Offer]:
    """Parse the output of `apt-cache show`."""
    found = []
    for stanza in listing.split("\n\n"):
        fields = dict(re.findall(r"^([\w-]+): (.*)$", stanza, re.M))
        # Without a file name it is only installed here, and cannot be downloaded.
        if "Filename" in fields:
            found.append(Offer(fields["Package"], fields["Version"], fields.get("Depends", "")))
    return found


def satisfies(version: str, pinned: str | None) -> bool:
    """Return whether a version matches a pin, ignoring its epoch and Debian revision."""
    pattern = rf"(\d+:)?{re.escape(pinned or '')}([+-].*)?"
    return pinned is None or re.fullmatch(pattern, version) is not None


def owner(program: Path) -> str | None:
    """Return NAME=VERSION of the package that owns a file, or None."""
    package = process.run(["dpkg-query", "--search", str(program)], 300).text.partition(":")[0]
    if not package:
        return None
    return process.run(["dpkg-query", "-W", "-f=${Package}=${Version}", package], 300).text or None


def _failure_message(result: process.Finished) -> str:
    """Describe why apt failed, with dpkg's errors first: apt's own only list the packages."""
    causes = re.findall(
        r"^dpkg: error processing (?:package|archive) (\S+).*\n (.*)", result.text, re.M
    )
    details = [f"{Path(package).name}: {cause.strip()}" for package, cause in causes[:2]]
    return without_passwords(" | ".join([*details, result.complaint()]))


def _roll_back(transaction: dpkg.Transaction) -> list[str]:
    """Remove the new packages that a failed transaction left unfinished. Return the changes."""
    names = sorted(set(transaction.added) & set(dpkg.unfinished()))
    if names:
        # If this fails, they stay unfinished and the transaction stays open, which callers report.
        process.run(["dpkg", "--force-remove-reinstreq", "--remove", *names], 7200, environment())
    if not dpkg.interrupted():
        dpkg.end()
    return [f"remove the unfinished {name}" for name in names]


class Apt:
    """Runs apt. With `check` it writes nothing. `options` may point it at other sources."""

    def __init__(self, check: bool = False, options: Sequence[str] = ()) -> None:
        self._check = check
        self._updated = check
        self._update_failure: Refusal | None = None
        self._lists_are_stale = False
        self._options = list(options)
        if check:
            # Even a query would write apt's caches.
            self._options += NO_CACHES

    def _run_with_retries(self, program: str, *args: str, cwd: str = "/") -> process.Finished:
        """Run an apt program, and retry while it is locked. apt itself waits only for dpkg."""
        deadline = time.monotonic() + dpkg.LOCK_WAIT
        while True:
            result = process.run([program, *self._options, *args], 7200, environment(), cwd)
            locked = re.search(rb"Could not get lock|lock was locked", result.stderr)
            if result.status == 0 or not locked or time.monotonic() > deadline:
                return result
            time.sleep(3)

    def do(self, program: str, *args: str, cwd: str = "/") -> str:
        """Run an apt program and return its output. Raises Refusal if it fails."""
        result = self._run_with_retries(program, *args, cwd=cwd)
        if result.status != 0:
            command = " ".join([program, *(arg for arg in args if arg not in _UNATTENDED)])
            raise Refusal(
                f"`{command}` failed ({_failure_message(result)}); fix the host's package sources, "
                "network or packages"
            )
        return result.text

    def update(self) -> None:
        """Run `apt-get update` once. A failure is remembered, since each try can take minutes."""
        if not self._updated:
            self._updated = True
            try:
                self.do("apt-get", "--quiet", "update")
            except Refusal as failure:
                self._update_failure = failure
        if self._update_failure:
            raise self._update_failure

    def repair(self) -> list[str]:
        """Complete an interrupted install or removal of the testbed's own, and return the changes.

        An interrupted install that someone else started is left alone.
        """
        if not dpkg.interrupted():
            if not self._check:
                dpkg.end()
            return []
        own = dpkg.own_transaction()
        if not own:
            return []
        changes = [" ".join(["finish the interrupted install", *sorted(dpkg.unfinished())])]
        if self._check:
            return changes
        # This fails if a package's dependencies were never unpacked. The next steps handle that.
        process.run(["dpkg", "--force-confold", "--configure", "--pending"], 7200, environment())
        upgrades = {
            name: state for name, state in dpkg.unfinished().items() if name in own.upgraded
        }
        if upgrades:
            self.update()
            partial = [name for name, state in upgrades.items() if state == "half-installed"]
            again = ["--no-remove", "--fix-broken", "--reinstall", "install", *partial]
            self.do("apt-get", *_UNATTENDED, *again)
        changes += _roll_back(own)
        if dpkg.interrupted():
            raise Refusal(f"the testbed cannot finish its interrupted install: {dpkg.describe()}")
        return changes

    def require_clean(self) -> None:
        """Refuse if dpkg has unfinished work, which our next apt command would finish or undo."""
        if not dpkg.interrupted():
            return
        if not dpkg.own_transaction():
            raise Refusal(f"a package install outside the testbed is unfinished: {dpkg.describe()}")
        if not self._check:
            raise Refusal(f"the testbed's package install is unfinished: {dpkg.describe()}")

    def _commit(self, transaction: dpkg.Transaction, *args: str) -> None:
        """Run apt-get, with the transaction recorded in the ledger until it succeeds."""
        dpkg.begin(transaction)
        self.do("apt-get", *_UNATTENDED, *args)
        dpkg.end()

    def offers(self, package: str) -> list[Offer]:
        """Return the versions of a package that can be downloaded, newest first."""
        listing = self._run_with_retries("apt-cache", "show", package).text
        return [offer for offer in parse_offers(listing) if offer.package == package]

    def revision(self, package: str, version: str) -> Offer | None:
        """Return exactly this version of a package, or None if it cannot be downloaded."""
        self.update()
        return next((offer for offer in self.offers(package) if offer.version == version), None)

    def require_revision(self, package: str, version: str) -> Offer:
        """Return exactly this version of a package. Raises Unavailable if it cannot be had."""
        offer = self.revision(package, version)
        if offer:
            return offer
        if not self._check:
            raise Unavailable(f"the host's package sources no longer have {package}={version}")
        # A check does not update the lists. Preflight has found the revision in fresh ones.
        self._lists_are_stale = True
        return Offer(package, version, "")

    def _has_lists(self) -> bool:
        return "/var/lib/" in self.do("apt-get", "indextargets", "--format", "$(FILENAME)")

    def choose(self, package: str, pinned: str | None) -> Offer:
        """Return the version of a package that matches the pin, or apt's default without a pin."""
        self.update()
        offers = self.offers(package)
        if len(offers) > 1:
            # apt's own choice comes first: the newest may be a backport.
            chosen = self._run_with_retries("apt-cache", "show", "--no-all-versions", package).text
            offers = parse_offers(chosen) + offers
        for offer in offers:
            if satisfies(offer.version, pinned):
                return offer
        if offers:
            raise Unavailable(
                f"{package} {pinned} is pinned, but the host's package sources offer "
                f"{offers[0].version}; set testbed_pins: distribution to measure that"
            )
        if self._has_lists():
            raise Unavailable(
                f"the host's package sources have no {package}; add a source that has it, "
                "or give the component another source (docs/pins.md)"
            )
        if self._check:
            return Offer(package, pinned or "any", "")
        raise Refusal(
            "apt reaches none of its sources; fix the host's network, or use testbed_bundle"
        )

    def add(self, verb: str, *wanted: str) -> list[str]:
        """Run `apt-get install` or `apt-get satisfy`, as `verb` says, and return the changes."""
        self.require_clean()
        self.update()
        if self._check and (self._lists_are_stale or dpkg.interrupted() or not self._has_lists()):
            return [f"{verb} {' '.join(wanted)}, with what that depends on"]
        plan = self.do("apt-get", *_UNATTENDED, "--simulate", verb, *wanted)
        removed = re.findall(r"^Remv (\S+)", plan, re.M)
        if removed:
            raise Unavailable(
                f"{' '.join(wanted)} conflicts with {', '.join(removed)}, and the testbed removes "
                "no package; remove that yourself, or use testbed_pins: upstream"
            )
        steps = re.findall(r"^Inst (\S+) (\[\S+\] )?\((\S+)", plan, re.M)
        if steps and not self._check:
            transaction = dpkg.Transaction(
                added=[name for name, old, _ in steps if not old],
                upgraded=[name for name, old, _ in steps if old],
            )
            ledger.note("packages", dict.fromkeys(transaction.added))
            try:
                self._commit(transaction, "--no-remove", verb, *wanted)
            except Refusal:
                # A half-configured package would fail every later install too.
                _roll_back(transaction)
                raise
        return [f"{'upgrade' if old else 'install'} {name}={new}" for name, old, new in steps]

    def hold(self, packages: Sequence[str]) -> list[str]:
        """Hold packages at their versions against unattended upgrades, and return the changes."""
        states = installed()
        not_held = sorted({name for name in packages if states.get(name) is False})
        if not_held and not self._check:
            ledger.note("holds", dict.fromkeys(not_held))
            self.do("apt-mark", "hold", *not_held)
        return [f"hold {name}" for name in not_held]

    def _with_dependencies(self, packages: Collection[str]) -> set[str]:
        query = ["depends", "--recurse", "--installed", "--important"]
        tree = self.do("apt-cache", *query, *packages) if packages else ""
        return {*packages, *re.findall(r"^([^\s<]+)$", tree, re.M)}

    def remove(self, packages: Sequence[str], keep: Sequence[str]) -> list[str]:
        """Remove those of `packages` that neither `keep` nor any other package depends on."""
        removable = set(packages) - self._with_dependencies(keep)
        if self._check and dpkg.interrupted():
            # apt cannot tell before the repair, which a check does not make.
            return sorted(removable)
        while removable:
            trial = ["--simulate", "--allow-change-held-packages", "remove", *sorted(removable)]
            # apt 2 would remove what depends on them too; apt 3 may refuse instead.
            plan = self._run_with_retries("apt-get", *_UNATTENDED, "--no-auto-remove", *trial)
            # An `Inst` means that apt would put something else in a package's place.
            needed_by = set(re.findall(r"^Remv (\S+)", plan.text, re.M)) - removable
            if plan.status == 0 and not needed_by and not re.search(r"^Inst ", plan.text, re.M):
                break
            needed = self._with_dependencies(needed_by or set(installed()) - removable) & removable
            if not needed and plan.status != 0:
                raise Refusal(
                    f"apt cannot remove the testbed's packages ({_failure_message(plan)}); run "
                    "`apt-get --fix-broken install` on the host, then run again"
                )
            removable = removable - needed if needed else set()
        if removable and not self._check:
            names = sorted(removable)
            self._commit(dpkg.Transaction(added=names), "--no-auto-remove", "remove", *names)
        return sorted(removable)

    def unpack(self, offer: Offer, folder: Path) -> Path:
        """Unpack a package under `folder` without installing it."""
        self.do("apt-get", "download", str(offer), cwd=str(folder))
        (archive,) = folder.glob("*.deb")
        process.output(["dpkg-deb", "--extract", str(archive), str(folder / "tree")], 1800)
        return folder / "tree"

    def download_all(self, packages: Sequence[str], folder: Path) -> None:
        """Download the packages and all that they need, as for a system with nothing installed."""
        (folder / "partial").mkdir()
        (folder / "partial/status").touch()
        empty = [f"--option=Dir::State::status={folder}/partial/status", *NO_CACHES]
        into = [f"--option=Dir::Cache::archives={folder}", "--download-only"]
        self.do("apt-get", *_UNATTENDED, *empty, *into, "install", *packages)
