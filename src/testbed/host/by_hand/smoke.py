"""Smoke containers: what to start under a runtime's name, and what the outcome means.

The container collections start them, between `attempts` and `judge`.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import shlex
from pathlib import Path
from typing import Literal

from .. import runtimes
from ..common import causes, paths, process
from ..common.errors import Refusal, SampleFailed, Unavailable
from ..common.files import read_text
from ..engines import ENGINES
from ..engines.command_line import CommandLine
from ..linux import cgroups
from ..model import Stack
from ..model.by_hand import CatalogEntry, Problem, SmokeResult, SmokeTest
from ..model.stacks import binary_of
from ..runner import proof, sampling, skipping
from ..runtimes import plain
from ..runtimes.vm import guest
from . import catalog, tiny_image

_COMMAND = ["uname", "-a"]
# The seconds that Ansible gets beside the container's own deadline, to start its module.
_MODULE_START = 60


def _engine(stack: Stack) -> type[CommandLine]:
    engine = ENGINES[stack["engine"]]
    assert issubclass(engine, CommandLine)
    return engine


def command_line(entry: CatalogEntry, *options: str) -> list[str]:
    """The command that starts a stack's smoke container. `options` are more options of `run`."""
    stack = entry["stack"]
    limits = [f"--ulimit={limit}" for limit in _engine(stack).needed_ulimits()]
    runtime = ["--runtime", str(entry["runtime_name"])]
    run = ["run", *options, "--network=none", *limits, *runtime]
    return [*stack["client"], *run, tiny_image.TAG, *_COMMAND]


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_size, status.st_mtime_ns


def fingerprint(entry: CatalogEntry) -> str:
    """A digest of what decides a smoke container's outcome: the stack, its files and the kernel."""
    stack = entry["stack"]
    programs = [Path(part["binary"]) for part in stack["components"].values() if part["binary"]]
    stamps = [_stamp(path) for path in (*programs, *_engine(stack).setup_files())]
    kernel = [read_text("/proc/version"), read_text("/proc/cmdline"), cgroups.mode()]
    setup = [catalog.setup_of(stack), entry["runtime_name"], stamps, kernel]
    return hashlib.sha256(json.dumps(setup, sort_keys=True).encode()).hexdigest()


def attempts(entry: CatalogEntry, emulated: bool, has_library: bool) -> list[SmokeTest]:
    """Prepare the runtime for use by its name, and return the attempts at its smoke container.

    `has_library` says whether the modules of community.docker can run.
    """
    stack = entry["stack"]
    if runtimes.of(stack).configuration_file():
        # The file may be missing, or be that of an earlier pin or variant.
        runtimes.of(stack).session(guest.SMALL).configure()
    driver: Literal["podman", "docker", "command"] = "podman"
    if stack["engine"] != driver:
        driver = "docker" if has_library else "command"
    # As in a run, a guest inside an emulated machine hangs now and then.
    count = sampling.ATTEMPTS if emulated and stack["isolation"] == "virtual-machine" else 1
    key, value = paths.SANDBOX_LABEL.split("=")
    tests: list[SmokeTest] = []
    for attempt in range(1, count + 1):
        container = f"testbed-smoke-{os.urandom(4).hex()}"
        tests.append(
            {
                "stack": stack["name"],
                "driver": driver,
                "docker_host": _engine(stack).socket_url(stack["client"]),
                "container": container,
                "id_file": str(paths.id_file(container)),
                "runtime": str(entry["runtime_name"]),
                "image": tiny_image.TAG,
                "labels": {key: value},
                "ulimits": _engine(stack).needed_ulimits(),
                "command": _COMMAND,
                "argv": command_line(entry, f"--name={container}", f"--label={key}={value}"),
                "deadline": proof.deadline(stack, emulated) + _MODULE_START,
                "last": attempt == count,
            }
        )
    return tests


def judge(test: SmokeTest, output: str, error: str) -> SmokeResult:
    """Remove a smoke container, and record its outcome. `error` is empty if it succeeded."""
    entries = catalog.read()
    entry = entries[test["stack"]]
    stack = entry["stack"]
    _engine(stack).remove_named(stack, test["container"])
    if stack["guest"]:
        runtimes.of(stack).sweep()
    problem = None
    if error or "Linux" not in output:
        if not test["last"]:
            return {"changed": False, "settled": [], "unavailable": {}}
        problem = _diagnose(entry, causes.quote(_without_noise(error)) or f"it printed {output!r}")
    unavailable = {}
    if problem and problem["broken"]:
        unavailable[skipping.stack_key(stack)] = problem["reason"]
    # A broken stack is tested again by every provisioning.
    entry["tested"] = None if unavailable else fingerprint(entry)
    changed = _gist(problem) != _gist(entry["problem"])
    entry["problem"] = problem
    catalog.write(entries)
    return {"changed": changed, "settled": [stack["name"]], "unavailable": unavailable}


def _without_noise(error: str) -> str:
    """An error with short ids, and without community.docker's account of its HTTP request."""
    error = re.sub(r"^.* Error for http\+docker:\S+ [\w ]+\(\"(.*)\"\)$", r"\1", error, flags=re.S)
    return re.sub(r"\b([0-9a-f]{12})[0-9a-f]{52}\b", r"\1", error)


def _gist(problem: Problem | None) -> str | None:
    """A problem without the ids and times that differ between two reports of one cause."""
    return re.sub(r"\d+", "", skipping.gist(problem["reason"])) if problem else None


def _diagnose(entry: CatalogEntry, cause: str) -> Problem:
    """Explain a failed smoke container, as a run explains a failed test sandbox."""
    stack, error = entry["stack"], SampleFailed(cause)
    if stack["interface"] == "oci" and stack["flags"]:
        # Docker drops a runtime's message about a flag that it does not accept.
        asked = process.run([binary_of(stack), *plain.flag_arguments(stack), "--version"], 60)
        if asked.status:
            error = SampleFailed(asked.complaint())
    advice = f"repeat it on the host with `{shlex.join(command_line(entry, '--rm'))}`"
    failure: Refusal = proof.failure(stack, error, "its smoke container failed", advice)
    return {"reason": str(failure), "broken": not isinstance(failure, Unavailable)}
