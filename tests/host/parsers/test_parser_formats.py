"""Each tool's formats. The files under outputs/ were printed by the real tools.

Other releases cannot be run here, so their layouts are written out here, with made-up figures.
"""

import json
import re

import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st

from testbed.host.common.errors import InvalidResult
from testbed.host.parsers import PARSERS
from testbed.host.workloads import WORKLOADS

MIB = 1 << 20
REAL = {path.name: path.read_text() for path in (ROOT / "tests/outputs").iterdir()}
RECEIVED = json.loads(REAL["iperf3-3.18.json"])["end"]["sum_received"]["bits_per_second"]
OLD = {
    "sysbench-0.4-cpu": """Number of threads: 1
Maximum prime number checked in CPU test: 20000
    total time:                          25.0000s
    total number of events:              10000
    execution time (avg/stddev):   24.9000/0.00
""",
    "sysbench-0.4-memory": """Number of threads: 1
Doing memory operations speed test
Memory block size: 1024K
Memory transfer size: 2048M
Operations performed: 2048 ( 4096.00 ops/sec)
2048.00 MB transferred (4096.00 MB/sec)
    total time:                          0.5000s
    total number of events:              2048
    execution time (avg/stddev):   0.4900/0.00
""",
    "sysbench-0.4-fileio": """2Gb total file size
Block size 16Kb
Operations performed:  0 Read, 131072 Write, 128 Other = 131200 Total
Read 0b  Written 2Gb  Total transferred 2Gb  (256Mb/sec)
    total time:                          8.0000s
    total number of events:              131072
    execution time (avg/stddev):   7.9000/0.00
""",
    "sysbench-1.1-fileio": """2GiB total file size
Block size 16KiB
         read:  IOPS=640.00 10.00 MiB/s (10.49 MB/s)
         write: IOPS=0.00 0.00 MiB/s (0.00 MB/s)
         fsync: IOPS=0.00
         sum:                                 9000.00
""",
    "netperf-2.7-omni-udp": "OMNI Send TEST from a\nTHROUGHPUT=9.00\nTHROUGHPUT_UNITS=10^6bits/s\n",
    "bonnie++-1.03": "old,2G,11,1,22,2,33,3,44,4,55,5,66.5,6,16,"
    "7,1,+++++,+++,8,1,9,1,+++++,+++,10,1\n",
    "bonnie++-1.96": "1.96,1.96,mid,1,1,2G,,11,1,22,2,33,3,44,4,55,5,66.5,6,16,,,,,"
    "7,1,+++++,+++,8,1,9,1,+++++,+++,10,1" + ",1ms" * 12 + "\n",
    "redis-benchmark-5": "ERROR: failed to fetch CONFIG from a\n"
    '"PING_BULK","1000.50"\n"LRANGE_100 (first 100 elements)","20.25"\n',
}
TEXTS = {**REAL, **OLD}
# None: the metric has to be absent.
GOOD = {
    "ab-2.3.txt": {"rate": 3413.88},
    "ab-2.3-percentiles.txt": {"latency_p50": 0.00012, "latency_p99": 0.027496},
    "bonnie++-2.00a.csv": {"put_char": 335 * 1024, "get_char": 337 * 1024, "put_block": None},
    "bonnie++-1.03": {"put_block": 22 * 1024, "seeks": 66.5, "random_delete": 10, "seq_stat": None},
    "bonnie++-1.96": {"get_block": 55 * 1024, "seq_create": 7, "random_delete": 10},
    "fio-3.39.json": {"iops": json.loads(REAL["fio-3.39.json"])["jobs"][0]["read"]["iops"]},
    "iperf-2.2.1.txt": {"bandwidth": 5.35e9},
    "iperf-2.2.1-two-streams.txt": {"bandwidth": 3.52e9},
    "iperf3-3.18.json": {"bandwidth": RECEIVED},
    "netperf-2.7.0-TCP_STREAM.txt": {"bandwidth": 2320.75e6},
    "netperf-2.7.0-UDP_STREAM.txt": {"bandwidth": 1996.76e6, "loss": 100 - 199676 / 11973.77},
    "netperf-2.7.0-TCP_RR.txt": {"rate": 14853.93},
    "netperf-2.7.0-omni.txt": {"rate": 13099.06, "latency_p99": 0.002702},
    "redis-benchmark-8.0.2.csv": {"set.rate": 16339.87, "get.latency_p99": 0.006351},
    "redis-benchmark-5": {"ping_bulk.rate": 1000.5, "lrange_100.rate": 20.25},
    "sysbench-1.0.20-memory.txt": {"bandwidth": 7995.81 * MIB},
    "sysbench-1.0.20-memory-capped.txt": {"bandwidth": 2225.84 * MIB, "time": None},
    "sysbench-1.0.20-fileio.txt": {"read_bandwidth": 107.28 * MIB, "writes": 4577.08},
    "sysbench-1.1-fileio": {"bandwidth": 10 * MIB, "reads": 640},
    "sysbench-0.4-cpu": {"rate": 400, "time": 25},
    "sysbench-0.4-memory": {"bandwidth": 4096 * MIB, "time": 0.5},
    "sysbench-0.4-fileio": {"bandwidth": 256 * MIB, "time": 8, "reads": None},
}


def parse(name, text):
    metrics = PARSERS[re.split(r"-\d", name)[0]](text)
    return {key: metric["value"] for key, metric in metrics.items()}


@pytest.mark.parametrize("name", GOOD)
@pytest.mark.parametrize("form", ["{}", "WARNING: a note, in 2 parts\n{}\nwarning: 3 more\n"])
def test_the_figures_with_or_without_warnings(name, form):
    found = parse(name, form.format(TEXTS[name]))
    assert {key: found.get(key) for key in GOOD[name]} == pytest.approx(GOOD[name])


@pytest.mark.parametrize("name", GOOD)
def test_no_parser_takes_another_tools_output(name):
    for tool in PARSERS.keys() - {re.split(r"-\d", name)[0]}:
        with pytest.raises(InvalidResult):
            PARSERS[tool](TEXTS[name])


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("iperf3-3.18-refused.json", ("", ""), "iperf3 failed: unable to connect"),
        ("ab-2.3-not-found.txt", ("", ""), "Non-2xx responses: 50 of 50"),
        ("ab-2.3.txt", ("Failed requests:        0", "Failed requests:        3"), "timed errors"),
        ("ab-2.3-percentiles.txt", ("99,27.496", "99,0.001"), "percentiles do not rise"),
        ("ab-2.3.txt", ("3413.88", "34138.8"), "the rest of the report gives"),
        ("ab-2.3.txt", ("3413.88", "3413,88"), "has no 'Requests per second'"),
        ("iperf-2.2.1.txt", ("5.35 G", "5.35 M"), "the rest of the report gives"),
        ("iperf-2.2.1.txt", ("TCP port", "UDP port"), "nothing may have arrived"),
        ("netperf-2.7.0-TCP_RR.txt", ("14853.93", "0.00"), "not a measurement"),
        ("netperf-2.7-omni-udp", ("", ""), "does not name its protocol"),
        ("redis-benchmark-5", ("1000.50", "inf"), "not a number"),
        ("bonnie++-1.96", ("1.96,1.96", "1.98,1.98"), "48 of 50 fields"),
        ("sysbench-0.4-memory", ("events:              2048", "events: 0"), "no work"),
    ],
)
def test_output_that_only_looks_like_a_result(name, change, cause):
    with pytest.raises(InvalidResult, match=cause):
        parse(name, TEXTS[name].replace(*change))


@pytest.mark.parametrize(
    ("workload", "name", "params", "cause"),
    [
        ("sysbench-memory", "sysbench-1.0.20-memory-capped.txt", {"total": "100g"}, "ended short"),
        ("nginx", "ab-2.3.txt", {"requests": 500, "page_size": "612"}, "and not 500 of 612 B"),
        ("iperf", "iperf-2.2.1.txt", {"version": 2, "time": 10}, "of 10 s"),
        ("netperf", "netperf-2.7.0-TCP_RR.txt", {"time": 10}, "of 10 s"),
        ("redis", "redis-benchmark-8.0.2.csv", {"test": "incr"}, "no result for incr"),
        ("fio", "fio-3.39.json", {"rw": "randread", "runtime": 0, "iodepth": 8}, "did not reach"),
    ],
)
def test_a_valid_report_of_something_else_than_was_asked(workload, name, params, cause):
    with pytest.raises(InvalidResult, match=cause):
        WORKLOADS[workload].read(TEXTS[name], params)


def figures(name, text):
    """Without the prefixes, which depend on how many results there are. Refused: none."""
    try:
        return {(key.rpartition(".")[2], value) for key, value in parse(name, text).items()}
    except InvalidResult:
        return set()


@pytest.mark.parametrize("name", GOOD)
def test_truncated_output_never_gives_another_number(name):
    text, whole = TEXTS[name], figures(name, TEXTS[name])
    assert [end for end in range(len(text)) if not figures(name, text[:end]) <= whole] == []


@given(data=st.data())
@pytest.mark.parametrize("name", GOOD)
def test_output_with_a_lost_doubled_or_foreign_line_never_gives_another_number(name, data):
    lines = TEXTS[name].splitlines(keepends=True)
    place = data.draw(st.integers(0, len(lines) - 1))
    foreign = data.draw(st.text("abc :.,%-", max_size=20)) + "\n"
    lines[place : place + 1] = data.draw(st.sampled_from([[], [lines[place]] * 2, [foreign]]))
    # fio gives its bandwidth twice, and one of those is rounded.
    whole = [(key, pytest.approx(value, rel=1e-4)) for key, value in figures(name, TEXTS[name])]
    assert [each for each in figures(name, "".join(lines)) if each not in whole] == []


def test_sysbenchs_two_timers_may_be_a_moment_apart():
    name = "sysbench-1.0.20-memory.txt"
    assert parse(name, TEXTS[name].replace("7995.81", "7400.00"))["rate"] == 7400
    with pytest.raises(InvalidResult, match="the rest of the report gives"):
        parse(name, TEXTS[name].replace("7995.81", "4000.00"))
