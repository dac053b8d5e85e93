"""The files under outputs/ were printed by the real tools."""

import json
import re

import pytest
from click.testing import CliRunner
from conftest import ROOT

from testbed.cli import main
from testbed.host.common.errors import InvalidResult
from testbed.host.parsers import fio, sysbench
from testbed.host.workloads import WORKLOADS

OUTPUTS = ROOT / "tests/outputs"
FIO = (OUTPUTS / "fio-3.39.json").read_text()
SYSBENCH = (OUTPUTS / "sysbench-1.0.20-cpu.txt").read_text()


def test_fio_in_unprefixed_units():
    read = json.loads(FIO)["jobs"][0]["read"]
    metrics = fio.parse(f"fio: a note ahead of the JSON\n{FIO}")
    assert metrics["bandwidth"] == {"value": read["bw_bytes"], "unit": "B/s", "better": "higher"}
    assert metrics["latency_p99"]["value"] == read["clat_ns"]["percentile"]["99.000000"] / 1e9


def test_fio_2_counts_in_kibibytes_and_microseconds():
    write = {"io_bytes": 2000, "bw": 1000, "iops": 250, "runtime": 2000, "clat": {"mean": 40}}
    metrics = fio.parse(json.dumps({"jobs": [{"jobname": "j", "error": 0, "write": write}]}))
    values = {name: metric["value"] for name, metric in metrics.items()}
    assert values == {"bandwidth": 1024000, "iops": 250, "latency_mean": 40e-6}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ((OUTPUTS / "fio-3.39-interrupted.txt").read_text(), "interrupted"),
        (FIO.replace('"error" : 0', '"error" : 28'), "error 28"),
        (re.sub(r'"io_bytes" : \d+', '"io_bytes" : 0', FIO), "moved no data"),
        (FIO.replace('"bw_bytes" : ', '"bw_bytes" : 9', 1), "is not its"),
        (FIO + FIO, "several"),
        ('{"a": 1}', "not a whole fio report"),
        (SYSBENCH, "no JSON"),
    ],
    ids=lambda value: value[:20],
)
def test_fio_output_that_only_looks_like_a_result(text, cause):
    with pytest.raises(InvalidResult, match=cause):
        fio.parse(text)


def test_a_run_shorter_than_asked_is_rejected():
    with pytest.raises(InvalidResult, match="of 10 s"):
        WORKLOADS["fio"].read(FIO, {"rw": "randread", "runtime": 10})
    with pytest.raises(InvalidResult, match="of 10 s"):
        WORKLOADS["sysbench-cpu"].read(SYSBENCH, {"time": 10})
    with pytest.raises(InvalidResult, match="short of events 1000000"):
        WORKLOADS["sysbench-cpu"].read(SYSBENCH, {"events": 1000000})


def test_sysbench_reports_its_own_rate():
    assert f"events per second:  {sysbench.parse(SYSBENCH)['rate']['value']:.2f}\n" in SYSBENCH
    with pytest.raises(InvalidResult, match="no work"):
        sysbench.parse(re.sub(r"(number of events: +)\d+", r"\g<1>0", SYSBENCH))


def test_the_parse_command():
    good = CliRunner().invoke(main, ["parse", "fio", str(OUTPUTS / "fio-3.39.json")])
    assert json.loads(good.stdout) == fio.parse(FIO)
    bad = CliRunner().invoke(main, ["parse", "fio", str(OUTPUTS / "fio-3.39-interrupted.txt")])
    assert (bad.exit_code, bad.stdout) == (1, "")
    assert "interrupted by a signal" in bad.stderr
