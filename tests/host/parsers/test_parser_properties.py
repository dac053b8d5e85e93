"""Reports that are written from known figures, in the layouts of the files under outputs/."""

import contextlib
import json

import pytest
from conftest import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st

from testbed.host.common.errors import InvalidResult
from testbed.host.parsers import ab, fio, iperf, iperf3, netperf, redis

OUTPUTS = ROOT / "tests/outputs"
few = settings(max_examples=30)
speeds = st.lists(st.integers(100, 999), min_size=1, max_size=5)


def values(metrics):
    return {key: metric["value"] for key, metric in metrics.items()}


def udp_server_log(tests):
    """Each test is a list of its streams' Mbit/s."""
    lines, count = ["Server listening on UDP port 5001"], 0
    for test in tests:
        streams = dict(enumerate(test, count + 1))
        count += len(test)
        lines += [f"[{n:3}] local 10.0.0.1 port 5001 connected with 10.0.0.2" for n in streams]
        rows = {**streams, "SUM": sum(test)} if len(test) > 1 else streams
        for stream, speed in rows.items():
            lines.append(
                f"[{stream:>3}] 0.0000-8.0012 sec  {speed * 1e6 / 2**20:.0f} MBytes  "
                f"{speed} Mbits/sec   0.020 ms 10/1000 (1%)"
            )
    return "\n".join(lines) + "\n"


def csv_server_log(tests):
    lines, count = [], 0
    for test in tests:
        rows = dict(enumerate(test, count + 1))
        count += len(test)
        if len(test) > 1:
            rows[-1] = sum(test)
        for stream, speed in rows.items():
            lines.append(
                f"20260101000000,10.0.0.2,{4000 + stream},10.0.0.1,5001,{stream},0.0-8.0,"
                f"{speed * 1000150},{speed * 1000000}\n"
            )
    return "".join(lines)


@few
@given(tests=st.lists(speeds, min_size=1, max_size=3))
@pytest.mark.parametrize("log", [udp_server_log, csv_server_log])
def test_iperf_adds_up_the_streams_of_one_test_and_never_several_tests(log, tests):
    assert values(iperf.parse(log(tests[:1])))["bandwidth"] == sum(tests[0]) * 1e6
    if len(tests) > 1:
        with pytest.raises(InvalidResult, match="several"):
            iperf.parse(log(tests))


@few
@given(ticks=st.integers(100, 9999))
def test_a_short_iperf_test_is_read_unless_it_ends_as_an_interval_does(ticks):
    text = (OUTPUTS / "iperf-2.2.1-num.txt").read_text()
    speed = round(20 * 2**20 * 8 / ticks / 100)
    text = text.replace("0.2272", f"0.{ticks:04}").replace("738 Mbits", f"{speed} Mbits")
    if ticks % 100:
        assert values(iperf.parse(text)) == {"bandwidth": speed * 1e6}
    else:
        with pytest.raises(InvalidResult, match="first interval"):
            iperf.parse(text)


@few
@given(
    lost=st.integers(0, 999),
    lost_while_omitted=st.integers(0, 5000),
    layout=st.sampled_from(["json", "stream", "both"]),
)
def test_iperf3s_loss_is_the_true_one_or_absent_in_every_layout(lost, lost_while_omitted, layout):
    report = json.loads((OUTPUTS / "iperf3-3.12-udp-omit.json").read_text())
    size, stated = (1000 - lost) * 1000, lost + lost_while_omitted
    report["end"]["sum_sent"].update(bytes=1000 * 1000)
    report["end"]["sum_received"].update(seconds=1, bytes=size, bits_per_second=8 * size)
    report["end"]["sum_received"].update(
        packets=1000, lost_packets=stated, lost_percent=stated / 10
    )
    events = [{"event": key, "data": report[key]} for key in ("start", "end")]
    documents = {"json": [report], "stream": events, "both": [*events, report]}[layout]
    found = values(iperf3.parse("\n".join(map(json.dumps, documents))))
    assert found["bandwidth"] == 8 * size
    assert found.get("loss") == (None if lost_while_omitted else pytest.approx(lost / 10))


def fio_job(name, direction, iops, seconds):
    figures = {"io_bytes": iops * seconds * 4096, "io_kbytes": iops * seconds * 4, "iops": iops}
    figures.update(bw_bytes=iops * 4096, runtime=seconds * 1000, clat_ns={})
    return {"jobname": name, "groupid": 0, "error": 0, "elapsed": seconds + 1, direction: figures}


def fio_report(jobs, timestamp):
    return json.dumps({"timestamp_ms": timestamp * 1000, "jobs": jobs}) + "\n"


@few
@given(
    jobs=st.lists(st.tuples(st.sampled_from("ab"), st.integers(1, 10**6)), min_size=1, max_size=5),
    direction=st.sampled_from(["read", "mixed"]),
    steps=st.integers(1, 4),
    client=st.booleans(),
)
def test_every_fio_job_keeps_its_final_figures(jobs, direction, steps, client):
    # Until the last step, each job is faster than it ends.
    rounds = [
        [fio_job(name, direction, iops + steps - step, 5 * step) for name, iops in jobs]
        for step in range(1, steps + 1)
    ]
    if client:
        total = [fio_job("All clients", direction, 1, 5)] if len(jobs) > 1 else []
        text = json.dumps({"client_stats": sum(rounds[1:], rounds[0] + total)})
    else:
        text = "".join(fio_report(each, 5 * step) for step, each in enumerate(rounds))
    found = values(fio.parse(text))
    own = [value for key, value in found.items() if key.endswith("iops") and "All" not in key]
    assert own == [iops for _, iops in jobs]


@few
@given(lengths=st.lists(st.integers(2, 60), min_size=2, max_size=4), pause=st.integers(0, 100))
def test_fio_runs_in_a_row_are_not_taken_for_status_reports(lengths, pause):
    text, now = "", 0
    for seconds in lengths:
        now += seconds + pause
        text += fio_report([fio_job("a", "read", 100, seconds)], now)
    with pytest.raises(InvalidResult, match="several fio reports"):
        fio.parse(text)


# Each has its key, the lines of its heading, and a value.
NETPERF_COLUMNS = [
    ("THROUGHPUT", ["Throughput"], "1234.56"),
    ("THROUGHPUT_UNITS", ["Throughput", "Units"], "Trans/s"),
    ("ELAPSED_TIME", ["Elapsed", "Time", "(sec)"], "10.00"),
    ("MEAN_LATENCY", ["Mean", "Latency", "Microseconds"], "81.25"),
    ("P99_LATENCY", ["99th", "Percentile", "Latency", "Microseconds"], "170"),
    ("LSS_SIZE_END", ["Local", "Send Socket", "Size", "Final"], "16384"),
    ("THROUGHPUT_CONFID", ["Throughput", "Confidence", "Width (%)"], "2.500"),
    ("COMMAND_LINE", ["Command", "Line"], '"netperf -t TCP_RR -- -O a,b"'),
]


@few
@given(columns=st.permutations(NETPERF_COLUMNS), split=st.integers(1, 8), trimmed=st.booleans())
def test_netperfs_tables_give_what_its_keys_give(columns, split, trimmed):
    banner, lines = "MIGRATED TCP REQUEST/RESPONSE TEST from a\n", []
    for block in filter(None, (columns[:split], columns[split:])):
        cells = [[*heading, "", "", ""][:4] + [value] for _, heading, value in block]
        for row in range(5):
            lines.append("".join(cell[row].ljust(max(map(len, cell)) + 1) for cell in cells))
        lines.append("")
    table = "\n".join(line.rstrip() if trimmed else line for line in lines)
    keys = "".join(f"{key}={value}\n" for key, _, value in columns)
    expected = {"rate": 1234.56, "latency_mean": 81.25e-6, "latency_p99": 170e-6}
    assert values(netperf.parse(banner + table)) == pytest.approx(expected)
    assert netperf.totals(banner + table) == netperf.totals(banner + keys)


@few
@given(command=st.lists(st.sampled_from(['"', ",", '","', " ", "k", "(", "\n", "1"]), max_size=8))
def test_no_command_shifts_redis_benchmarks_columns(command):
    text = (OUTPUTS / "redis-benchmark-7.0.15-quotes.csv").read_text()
    changed = text.replace('redis.call("get","k")', "".join(command))
    # A line break after what looks like a figure cannot be told from a line that is cut off.
    ambiguous = '","1' in "".join(command) and "\n" in command
    with contextlib.suppress(*[InvalidResult] if ambiguous else []):
        assert redis.parse(changed) == redis.parse(text)


@few
@given(variable=st.booleans(), percentiles=st.booleans(), length=st.integers(0, 10**9))
def test_abs_options_leave_its_rates_alone(variable, percentiles, length):
    text = (OUTPUTS / "ab-2.3-variable-length.txt").read_text()
    if not variable:
        text = text.replace("Variable", f"{length} bytes")
    if not percentiles:
        text = text.partition("\nPercentage")[0]
    report = ab.report(text)
    assert report.page_size == (None if variable else length)
    assert values(report.metrics)["rate"] == 207.49
    assert ("latency_p50" in report.metrics) == percentiles
