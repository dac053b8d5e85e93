"""Runs that the real runner, sampler and journal record. Only the sandboxes are made up.

A real host cannot be cut off at each of its writes, which is what these runs are for.
"""

import errno
import itertools
import json
import random
import shlex
import shutil
import tarfile
from contextlib import suppress
from functools import cache
from unittest.mock import Mock

from testbed.host import workloads
from testbed.host.common import files
from testbed.host.common.errors import Refusal
from testbed.host.common.process import Finished
from testbed.host.runner import recovery, sampling, worker
from testbed.host.state import runs
from testbed.planning import plan as planning
from testbed.results import reading
from testbed.results.summary import Analysis
from testbed.store import digests, schema
from tools import released

STACKS = "podman/runc, podman/crun, native"
TIMES = {"podman/crun": 1.12, "native": 0.1}
KERNEL = "Linux version 6.1.0 (builder@example.org)"


class Killed(BaseException):
    pass


@cache
def _released(name):
    with tarfile.open(released.RELEASED / "packed-run.tar.gz") as tar:
        return json.load(tar.extractfile(f"{tar.getnames()[0]}/{name}"))


def renew(run):
    """Write the summary and the digests again, as somebody who has edited a run would."""
    summary = Analysis(reading.load(run)).summary
    (run / "summary.json").write_bytes(schema.dump(summary))
    (run / digests.FILE).unlink(missing_ok=True)
    digests.record(run, "run.json", "summary.json", "hosts")
    return run


def recorders(folder, make, monkeypatch):
    """Return a function that makes a `Recorder` for a suite's list of workloads."""
    suites, numbers, make_plan = [], itertools.count(), planning.make

    def noting_the_suite(host, settings, *rest):
        suites.append(settings["suite"])
        return make_plan(host, settings, *rest)

    def new(entries, stacks=STACKS):
        made = make(stacks, entries)
        return Recorder(folder / f"recorded-{next(numbers)}", made, suites[-1], monkeypatch)

    monkeypatch.setattr(planning, "make", noting_the_suite)
    return new


class Recorder:
    """One run on the host h1. Each call of `measure` starts or resumes it."""

    def __init__(self, folder, plan, suite, monkeypatch):
        self.run, self._on_host = folder / "run", folder / "on-host"
        self._plan = {**plan, "seed": 1, "images": {"standard": "sha256:" + "0" * 64}}
        self._plan.update(unavailable={}, addresses={}, run="run")
        self._patch, self._random = monkeypatch, random.Random(1)
        (self._on_host / "private").mkdir(parents=True)
        self.run.mkdir()
        old = _released("run.json")
        record = {key: old[key] for key in ("format", "run", "started_at", "version", "runner")}
        record.update(seed=1, hosts=["h1"], suite=suite, pins={"h1": plan["pins"]}, images={})
        files.write_json(self.run / "run.json", record)

    def measure(self, failing=0, cut_at=None, how="full", broken=(), output="", **plan):
        """`failing` is the share of sandboxes that fail, and `output` is what each prints.

        The write number `cut_at` is torn, because the disk is `full` or the runner is `stopped`
        or `killed`. The proofs of the `broken` stacks fail.
        """
        self._failing, self._output, self._writes_left = failing, output, cut_at
        self._error = OSError(errno.ENOSPC, "full") if how == "full" else Killed()
        with self._patch.context() as patch:
            self._without_a_host(patch, broken)
            runner = worker.Runner({**self._plan, **plan}, runs.journal(self._on_host))
            if how == "killed":
                close = runner._close
                runner._close = lambda: runner.host["state"] == "finished" and close()
            with suppress(Refusal, Killed):
                runner.run()
            recovery.recover(self._on_host, has_lock=False)
        shutil.rmtree(self.run / "hosts", ignore_errors=True)
        shutil.copytree(self._on_host / "private/results", self.run / "hosts/h1")
        return renew(self.run)

    def _without_a_host(self, patch, broken):
        def prove(_, stack, record, *placement):
            record["kernel"] = KERNEL
            return worker.Skip("no luck", True) if stack["name"] in broken else None

        patch.setattr(worker.survey, "machine", lambda: _released("hosts/host1/host.json"))
        patch.setattr(worker, "os", Mock(uname=lambda: Mock(nodename="rack7.lab.example")))
        for name in ("signal", "log"):
            patch.setattr(worker, name, Mock())
        patch.setattr(worker, "_progress", lambda line: None)
        patch.setattr(worker.cleanup, "remove", lambda plan: [])
        patch.setattr(worker.Runner, "_prepare_host", lambda _: None)
        patch.setattr(worker.Runner, "_run_proof", prove)
        patch.setattr(sampling, "_measure", self._sandbox)
        patch.setattr(sampling, "_never_started", lambda *_: self._random.random() < 0.5)
        patch.setattr(sampling, "may_hang", lambda stack, _: stack["name"] == "podman/crun")
        patch.setattr(sampling.disturbance, "Watch", Mock)
        patch.setattr(sampling.Sampler, "_note_disturbances", lambda *_: None)
        patch.setattr(files.os, "fsync", lambda _: None)
        patch.setattr(files, "write_all_synced", self._write_all)
        patch.setattr("testbed.host.state.journal.Journal._append", self._append)

    def _sandbox(self, case, trial):
        micros = TIMES.get(trial.spec.stack["name"], 1) * self._random.lognormvariate(0, 0.05) * 1e6
        window = f"@testbed begin\n@testbed window 0.000000 {int(micros) / 1e6:.6f}\n"
        argv = shlex.split(case["params"].get("argv") or case["own"]["command"])
        result = Finished(argv, stdout=self._output.encode(), stderr=window.encode())
        result.status, result.seconds = int(self._random.random() < self._failing), micros / 1e6
        trial.evidence.update(kernel=KERNEL, cpus=2)
        trial.transcript.keep("the tool", result, main=True)
        return workloads.metrics(case, trial.output())

    def _write(self, path, data):
        if self._writes_left is not None:
            self._writes_left -= 1
        with path.open("ab") as stream:
            stream.write(data[: len(data) // 2] if self._writes_left == -1 else data)
        if self._writes_left == -1:
            raise self._error

    def _write_all(self, folder, contents):
        for name, data in contents.items():
            self._write(folder / name, data)

    def _append(self, name, record):
        self._write(self._on_host / "private/results" / name, f"{json.dumps(record)}\n".encode())
