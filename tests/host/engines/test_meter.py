"""A sandbox's own CPU time, counted on real processes. A plain process stands for the sandbox."""

import subprocess
import sys

import pytest

from testbed.host import workloads
from testbed.host.common import process
from testbed.host.engines import wrapper
from testbed.host.engines.meter import Meter
from testbed.host.engines.window import Window
from testbed.host.workloads.output import Output

# Each child uses 0.1 s of CPU time, however busy this machine is.
BURN = f"{sys.executable} -S -c 'import time\nwhile time.process_time() < 0.1: pass'"


def test_children_that_have_ended_count_and_a_loop_beside_them_does_not(own_bash):
    window = Window()
    window.meter = Meter(lambda table: [entry for entry in table if "marked" in entry.args])
    argv = wrapper.tool(["sh", "-c", f"sleep 0.5; {BURN}; {BURN}; {BURN}", "marked"])
    with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as loop:
        try:
            result = process.run(argv, 60, on_stderr=window.on_stderr)
        finally:
            loop.kill()
    window.close(result.stderr)
    own = window.sandbox_cpu()
    assert (own["user"] + own["system"]) * own["seconds"] / 100 == pytest.approx(0.3, abs=0.04)
    assert window.usage().beside.total > 0.02


def test_a_sandbox_that_is_gone_before_its_reading_has_no_figure():
    meter = Meter(lambda table: [entry for entry in table if entry.pid == shell.pid])
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as shell:
        meter.begin()
        assert meter.members == {shell.pid}
    meter.end()
    assert meter.usage is None


def test_cpu_per_work_is_the_sandboxs_unless_the_raw_file_has_only_the_hosts(monkeypatch):
    fio = workloads.WORKLOADS["fio"]
    monkeypatch.setattr(fio, "derive", lambda *_: {})
    monkeypatch.setattr(fio, "work", lambda *_: {"gib": 4})

    def derived(**readings):
        found = workloads.metrics({"workload": "fio", "params": {}}, Output(b"", b"", 2, readings))
        return {name: metric["value"] for name, metric in found.items()}

    host = {"seconds": 2, "user": 150, "system": 40, "softirq": 10, "guest": 0, "iowait": 7}
    own = {"seconds": 2, "user": 60, "system": 40, "guest": 0}
    assert derived(host_cpu=host) == {"cpu_per_gib": 1}
    assert derived(host_cpu=host, sandbox_cpu=own) == {"cpu_per_gib": 0.5}
    assert derived(host_cpu=host, sandbox_cpu=None) == {}
