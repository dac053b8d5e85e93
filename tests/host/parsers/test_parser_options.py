"""The forms that a tool's options give its output.

The files under outputs/ were printed by the real tools on loopback. iperf3's UDP went through a
relay that dropped every fourth datagram, so its true loss is 25%.
"""

import json
import re

import pytest
from conftest import ROOT

from testbed.host.common.errors import InvalidResult
from testbed.host.parsers import PARSERS, ab

REAL = {path.name: path.read_text() for path in (ROOT / "tests/outputs").iterdir()}
# Releases that cannot be run here, with made-up figures.
WRITTEN = {
    "iperf-2.0-udp.csv": "20200101000010,10.0.0.2,4000,10.0.0.1,5001,3,0.0-10.0,1250000,999990\n"
    "20200101000010,10.0.0.1,5001,10.0.0.2,4000,3,0.0-10.0,1000000,799990,0.250,200,1000,20.000,0\n",
    "netperf-2.7-command-line": "MIGRATED TCP STREAM TEST from a\n"
    'Throughput,Command Line,Throughput Units\n9.50,"netperf -- -o A,B,C",10^6bits/s\n',
}
TEXTS = {**REAL, **WRITTEN}
# None: the metric has to be absent.
READ = {
    "ab-2.3-variable-length.txt": {"rate": 207.49, "latency_p99": 0.026},
    "ab-2.3-no-percentiles.txt": {"rate": 202.12, "latency_p50": None},
    "ab-2.3-no-percentiles-or-medians.txt": {"rate": 211.71, "bandwidth": 39.28 * 8192},
    "ab-2.3-verbose.txt": {"rate": 233.89},
    "fio-3.33-numjobs.json": {"r#1.read.bandwidth": 4031241, "r#2.read.bandwidth": 4004258},
    "fio-3.33-unified.json": {"bandwidth": 4074270},
    "fio-3.33-unified-both.json": {"m.read.bandwidth": 4006544, "m.mixed.bandwidth": 8013088},
    "fio-3.33-status.txt": {"bandwidth": 4096000},
    "fio-3.33-client-two-servers.txt": {
        "r@127.0.0.1:8765.read.bandwidth": 4074256,
        "r@127.0.0.2:8766.read.bandwidth": 4096000,
        "All clients.read.bandwidth": 8153948,
    },
    "fio-3.33-client-stonewall.txt": {
        "w.write.bandwidth": 4093271,
        "All clients.write.bandwidth": None,
    },
    "fio-3.33-client-status.txt": {
        "r#1.read.bandwidth": 4096000,
        "r#2.read.bandwidth": 4092725,
        "r#3.read.bandwidth": None,
        "All clients.read.bandwidth": None,
    },
    "iperf3-3.18-stream.txt": {"bandwidth": 50163574.94},
    "iperf3-3.18-stream-udp.txt": {"loss": 24.925224},
    "iperf3-3.18-stream-stopped-server.txt": {"bandwidth": 47557612.46},
    "iperf3-3.18-stopped-server.txt": {"bandwidth": 50551781.41},
    "iperf3-3.12-udp.json": {"bandwidth": 2900320.93, "loss": 24.8},
    # These two state a loss of 99.6% and of 28.3%.
    "iperf3-3.12-udp-omit.json": {"bandwidth": 2981865.64, "loss": None},
    "iperf3-3.18-udp-omit.json": {"bandwidth": 2874149.69, "loss": 25},
    "iperf3-3.12-udp-omit-server.json": {"loss": 100 * 132 / 529},
    "iperf-2.2.1-num.txt": {"bandwidth": 738e6},
    "iperf-2.2.1-num-intervals.txt": {"bandwidth": 22.2e6},
    "iperf-2.2.1-intervals-no-last-sum.txt": {"bandwidth": 21.4e6 * 2.0076 / 2.0413 + 21.1e6},
    "iperf-2.2.1-udp-two-streams-server.txt": {"bandwidth": 4.25e6, "loss": 100 * 3 / 360},
    "iperf-2.2.1.csv": {"bandwidth": 21567834, "loss": None},
    "iperf-2.2.1-num.csv": {"bandwidth": 1150740148},
    "iperf-2.2.1-two-streams.csv": {"bandwidth": 43567118},
    "iperf-2.2.1-enhanced.csv": {"bandwidth": 42901049, "loss": None},
    "iperf-2.1.8-intervals.csv": {"bandwidth": 2 * 21172865},
    "iperf-2.2.1-udp-server.csv": {"bandwidth": 4205674, "loss": 100 / 717, "jitter": 12e-6},
    "iperf-2.0-udp.csv": {"bandwidth": 799990, "loss": 20, "jitter": 250e-6},
    "netperf-2.7.0-table.txt": {"rate": 21282.79, "latency_p50": 13e-6, "latency_max": 5485e-6},
    "netperf-2.7.0-two-tables.txt": {"rate": 31765.19, "latency_p99": 300e-6},
    "netperf-2.7.0-table-udp.txt": {"bandwidth": 219.66e6, "loss": 0},
    "netperf-2.7.0-table-cpu.txt": {"bandwidth": 3049.63e6},
    "netperf-2.7.0-table-default.txt": {"rate": 16159.61},
    "netperf-2.7.0-TCP_CRR.txt": {"rate": 3650.26},
    "netperf-2.7-command-line": {"bandwidth": 9.5e6},
    "redis-benchmark-7.0.15-quotes.csv": {"rate": 16949.15, "latency_max": 0.010927},
    "redis-benchmark-7.0.15-commas.csv": {"rate": 18292.68, "latency_mean": 0.00219},
    "redis-benchmark-7.0.15-two-lines.csv": {"rate": 18292.68, "latency_p99": 0.012031},
}
NAMED = {
    "ab-2.3-html.txt": r"HTML table \(-w\)",
    "ab-2.3-percentiles-alone.csv": r"percentiles \(-e\)",
    "iperf3-3.18-stream-refused.txt": "iperf3 failed: unable to connect",
    "iperf3-3.18-reverse-server.json": "sending server .* parse the client's",
    "iperf-2.2.1-udp-three-tests-server.txt": "several iperf tests",
    "iperf-2.2.1-two-tests-server.txt": "several iperf tests",
    "iperf-2.2.1-udp-reverse-server.txt": "sending server .* parse the client's",
    "iperf-2.2.1-full-duplex.txt": "both directions",
    "iperf-2.2.1-sum-only.txt": "--sum-only",
    "iperf-2.2.1-sum-only.csv": "--sum-only",
    "iperf-2.2.1-udp.csv": "does not say what arrived",
    "iperf-2.2.1-two-tests.csv": "several iperf tests",
    "iperf-2.2.1-two-tests-server.csv": "several tests in a row",
    "iperf-2.2.1-tradeoff.csv": "both directions",
    "netperf-2.7.0-table-latency-only.txt": "select THROUGHPUT",
    "netperf-2.7.0-terse.txt": "-v 0",
    "netperf-2.7.0-TCP_RR-in-bits.txt": "with -f",
    "redis-benchmark-7.0.15-quiet.txt": "text report is not read",
}
# Cut off after their first line, these are whole tests of one stream, or of TCP.
WHOLE_AFTER_A_LINE = {"iperf-2.2.1-two-streams.csv", "iperf-2.0-udp.csv"}


def tool(name):
    return re.split(r"-\d", name)[0]


def parse(name, text):
    return {key: metric["value"] for key, metric in PARSERS[tool(name)](text).items()}


@pytest.mark.parametrize("name", READ)
def test_the_figures_with_or_without_warnings(name):
    for form in ("{}", "WARNING: a note, in 2 parts\n{}\nwarning: 3 more\n"):
        found = parse(name, form.format(TEXTS[name]))
        assert {key: found.get(key) for key in READ[name]} == pytest.approx(READ[name])
    for other in PARSERS.keys() - {tool(name)}:
        with pytest.raises(InvalidResult):
            PARSERS[other](TEXTS[name])


@pytest.mark.parametrize("name", NAMED)
def test_a_whole_file_that_is_not_read_is_named_and_never_called_cut_off(name):
    with pytest.raises(InvalidResult, match=NAMED[name]) as refusal:
        parse(name, TEXTS[name])
    assert "cut off" not in str(refusal.value)


@pytest.mark.parametrize("name", READ)
def test_a_file_twice_over_is_not_added_up(name):
    with pytest.raises(InvalidResult, match="several"):
        parse(name, TEXTS[name] * 2)


@pytest.mark.parametrize("name", READ)
def test_truncated_output_never_gives_another_number(name):
    text, whole = TEXTS[name], parse(name, TEXTS[name])
    ends = range(len(text))
    if tool(name) in ("fio", "iperf3"):
        # JSON is whole only after a closing brace at the margin or at a line's end.
        ends = [*ends[::97], *(match.end() for match in re.finditer(r"^\}|\}$", text, re.M))]
    if name in WHOLE_AFTER_A_LINE:
        ends = [end for end in ends if text[:end].count("\n") != 1]
    for end in ends:
        try:
            found = parse(name, text[:end])
        except InvalidResult:
            continue
        assert found == {key: whole.get(key) for key in found}, end


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("iperf-2.2.1-num.txt", ("0.2272 sec  20.0", "0.2500 sec  22.0"), "first interval"),
        ("iperf-2.2.1.csv", ("21567834", "2156783"), "the rest of the report gives"),
        ("iperf-2.0-udp.csv", (",200,1000,", ",2000,1000,"), "lost 2000 of 1000"),
        ("iperf-2.2.1-two-streams.csv", ("5505152,43567118", "8257728,65350677"), "several tests"),
        ("iperf-2.2.1-two-streams.csv", ("43567118", "23567118"), "side by side"),
        (
            "iperf-2.2.1-udp-two-streams-server.txt",
            ("1.0034 sec   515 KBytes  4.21", "1.8034 sec   515 KBytes  2.34"),
            "side by side",
        ),
        ("iperf-2.2.1-udp-two-streams-server.txt", ("[SUM]", "-"), "may be several tests"),
        ("iperf3-3.12-udp-omit.json", ("sum_received", "other"), "without --omit"),
        ("iperf3-3.12-udp-omit-server.json", ("sum_received", "other"), "parse the client's"),
        ("iperf3-3.18-stream.txt", ('"event":"end"', '"event":"interval"'), "no end event"),
        ("fio-3.33-status.txt", ('"elapsed" : 8', '"elapsed" : 6'), "not one run's"),
        ("fio-3.33-status.txt", ('"eta" : 0', '"eta" : 9'), "9 s to go"),
        ("redis-benchmark-7.0.15-quotes.csv", ('"test",', "#"), "does not fit its header"),
    ],
)
def test_output_that_only_looks_like_a_result(name, change, cause):
    with pytest.raises(InvalidResult, match=cause):
        parse(name, TEXTS[name].replace(*change))


def test_ab_has_no_page_size_for_pages_of_any_length():
    assert ab.report(TEXTS["ab-2.3-variable-length.txt"])[:2] == (60, None)
    assert ab.report(TEXTS["ab-2.3-no-percentiles.txt"])[:2] == (60, 6)


def test_a_fio_clients_status_reports_need_one_server():
    name = "fio-3.33-client-status.txt"
    with pytest.raises(InvalidResult, match="without --status-interval"):
        parse(name, TEXTS[name].replace('"port" : 8765', '"port" : 8766', 1))


def test_iperf3_gives_no_loss_that_misses_the_end_of_the_test():
    name = "iperf3-3.12-udp.json"
    report = json.loads(TEXTS[name])
    report["end"]["sum_received"].update(lost_packets=0, lost_percent=0, packets=745)
    assert parse(name, json.dumps(report)).keys() == {"bandwidth", "jitter"}
