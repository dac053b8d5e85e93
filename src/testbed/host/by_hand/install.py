"""Provisioning for use by hand: `testbed-run`, its catalog, runtime names and the tiny image."""

from __future__ import annotations

import os
import shlex
import sys
from pathlib import Path
from typing import Sequence

from .. import survey
from ..common import files, paths
from ..common.errors import Refusal
from ..common.names import CONTROL
from ..common.outcome import Outcome
from ..engines import ENGINES
from ..engines.command_line import CommandLine
from ..linux import kvm
from ..model import Stack, Unavailability
from ..model.by_hand import CatalogEntry, SmokeTest
from ..provision import docker_library, image
from ..runner import skipping
from ..state import ledger
from . import catalog, smoke, tiny_image

COMMAND = Path("/usr/local/bin/testbed-run")
_PROGRAM = paths.CONFIGURATION / "testbed-run.pyz"


def _differs(entry: CatalogEntry, old: CatalogEntry | None) -> bool:
    """Whether an entry is new or changed. Testing a stack again does not change the host."""
    if not old:
        return True
    if (entry["problem"], entry["runtime_name"]) != (old["problem"], old["runtime_name"]):
        return True
    return catalog.setup_of(entry["stack"]) != catalog.setup_of(old["stack"])


def _engine_component(stack: Stack) -> str | None:
    components = stack["components"]
    return components["engine"]["name"] if "engine" in components else None


class Installer:
    """Makes a plan's stacks usable by hand, and lists the smoke containers that are due."""

    def __init__(self, packages: str | None, check: bool) -> None:
        """`packages` is a bundle's archive of packages, if the host has no other source."""
        self._packages = packages
        self._check = check
        self.outcome = Outcome()
        self.warnings: list[str] = []
        self.smoke_tests: list[SmokeTest] = []
        # By engine, why it lacks the tiny image, or None if it has it.
        self._image_errors: dict[str, str | None] = {}

    def ensure(
        self,
        stacks: Sequence[Stack],
        unavailable: Unavailability,
        daemons: Sequence[str],
        program: bytes,
    ) -> None:
        """Add the stacks to those of earlier plans. `program` is `testbed-run` as a zip file.

        `daemons` names the components of the plan's own daemons. Their configuration has only the
        runtimes of this plan, so their stacks of earlier plans are dropped.
        """
        os.umask(0o022)
        self._install_command(program)
        digest = self._tiny_image()
        before = catalog.read()
        reconfigured = set(daemons) - set(unavailable)
        entries = {
            name: entry
            for name, entry in before.items()
            if _engine_component(entry["stack"]) not in reconfigured
        }
        due = []
        for stack in stacks:
            name = stack["name"]
            if name.endswith(CONTROL):
                continue
            old, still_installed = before.get(name), name in entries
            entry = entries[name] = self._entry(stack, unavailable, digest)
            if entry["problem"] and old and not old["problem"] and still_installed:
                # What an earlier plan has installed stays usable, though this plan's pins fail.
                entries[name] = old
            if not entry["runtime_name"] or entry["problem"]:
                continue
            if old and old["tested"] == smoke.fingerprint(entry):
                entries[name] = old
            else:
                due.append(entry)
                # A broken stack stays so until its smoke container has passed.
                entry["problem"] = old["problem"] if old else None
        has_library = self._ensure_library(due)
        if due and not self._check:
            self._schedule(due, has_library)
        changed = [name for name, entry in entries.items() if _differs(entry, before.get(name))]
        if changed:
            self.outcome.changes.append(f"list {', '.join(changed)} in {catalog.FILE}")
        dropped = [name for name in before if name not in entries]
        if dropped:
            self.outcome.changes.append(f"remove {', '.join(dropped)} from {catalog.FILE}")
        if entries != before and not self._check:
            catalog.write(entries)

    def _install_command(self, program: bytes) -> None:
        if not _PROGRAM.exists() or _PROGRAM.read_bytes() != program:
            self.outcome.changes.append(f"write {_PROGRAM}")
            if not self._check:
                _PROGRAM.parent.mkdir(parents=True, exist_ok=True)
                files.replace(_PROGRAM, program)
        python = shlex.join([sys.executable, "-I", "-X", "utf8", str(_PROGRAM)])
        if os.path.lexists(COMMAND) and str(_PROGRAM) not in (files.read_text(COMMAND) or ""):
            raise Refusal(f"{COMMAND} is not the testbed's, so it is not replaced; move it away")
        script = f'#!/bin/sh\nexec {python} "$@"\n'
        self.outcome.changes += ledger.own_file(COMMAND, script, self._check)
        if not self._check:
            COMMAND.chmod(0o755)

    def _tiny_image(self) -> str | None:
        """Return the tiny image's digest. None if a check finds that it has to be made."""
        record = tiny_image.current()
        if not record:
            self.outcome.changes.append("make the tiny image from the host's own programs")
            if self._check:
                return None
            record = tiny_image.build()
        return record["digest"]

    def _entry(self, stack: Stack, unavailable: Unavailability, digest: str | None) -> CatalogEntry:
        """Name a stack's runtime in its engine, and return its entry as an untested one."""
        entry: CatalogEntry = {
            "stack": stack,
            "problem": None,
            "runtime_name": None,
            "tested": None,
        }
        skip, engine = skipping.of_stack(stack, unavailable), ENGINES[stack["engine"]]
        if skip:
            entry["problem"] = {"reason": skip.reason, "broken": skip.broken}
        elif issubclass(engine, CommandLine):
            entry["runtime_name"], changes = engine.name_runtime(stack, self._check)
            self.outcome.changes += changes
            error = self._load(stack, engine, digest)
            if error:
                self._break(entry, error)
        return entry

    def _break(self, entry: CatalogEntry, reason: str) -> None:
        """Record that a stack is broken. The other stacks continue."""
        entry["problem"] = {"reason": reason, "broken": True}
        self.outcome.unavailable[skipping.stack_key(entry["stack"])] = reason

    def _load(self, stack: Stack, engine: type[CommandLine], digest: str | None) -> str | None:
        """Give the stack's engine the tiny image. Return why that failed, or None."""
        name, client = stack["engine"], stack["client"]
        if name in self._image_errors:
            return self._image_errors[name]
        self._image_errors[name] = None
        if digest and not engine.is_stopped(client) and engine.is_alias(client, digest, "tiny"):
            return None
        try:
            if digest and not self._check:
                image.load_for(stack, digest)
                engine.alias_image(client, digest, "tiny")
            self.outcome.changes.append(f"load {tiny_image.TAG} for {name}")
        except (Refusal, OSError) as error:
            self._image_errors[name] = f"{name} could not load the tiny image: {error}"
        return self._image_errors[name]

    def _ensure_library(self, due: Sequence[CatalogEntry]) -> bool:
        """Install what community.docker needs, if it is about to run. Return whether it can."""
        if not any(entry["stack"]["engine"] == "docker" for entry in due):
            return False
        try:
            self.outcome.changes += docker_library.ensure(self._packages, self._check)
        except Refusal as reason:
            self.warnings.append(
                f"community.docker cannot run on this host: {reason}. Docker's own command "
                "starts the smoke containers instead."
            )
            return False
        return True

    def _schedule(self, due: Sequence[CatalogEntry], has_library: bool) -> None:
        """Plan the smoke containers of these stacks, except those that lack a working KVM."""
        machine, no_kvm = survey.machine(), None
        if any(entry["stack"]["needs_kvm"] for entry in due):
            no_kvm = kvm.status(machine).get("reason")
        for entry in due:
            if no_kvm and entry["stack"]["needs_kvm"]:
                entry["problem"] = {"reason": no_kvm, "broken": False}
                continue
            try:
                self.smoke_tests += smoke.attempts(entry, machine["emulated"], has_library)
            except (Refusal, OSError) as error:
                self._break(entry, f"its runtime could not be configured: {error}")
