"""What the runner reads as it arrives: a tool's window, and the CRI's messages and logs."""

import sys

from hypothesis import given
from hypothesis import strategies as st

from testbed.host.common import process
from testbed.host.engines import wrapper
from testbed.host.engines.cri import grpc
from testbed.host.engines.cri.cri_log import Log
from testbed.host.engines.window import Window

SPIN = "import time\nend = time.time() + 1\nwhile time.time() < end: pass"


def test_the_window_leaves_out_the_preparing(own_bash):
    window = Window()
    argv = wrapper.tool([sys.executable, "-c", SPIN], prepare=[["sleep", "1"]])
    result = process.run(argv, 60, on_stderr=window.on_stderr)
    window.close(result.stderr)
    found = window.host_cpu()
    assert found["seconds"] < result.seconds - 0.9
    assert found["user"] + found["system"] + found["guest"] > 50
    window.inside *= 2
    assert window.host_cpu() is None


def test_a_marker_may_arrive_in_pieces(tmp_path):
    window, stream = Window([tmp_path]), bytearray()
    for count, byte in enumerate(b"x" + wrapper.BEGIN + b"12345" + wrapper.END):
        (tmp_path / "stat").write_text(f"0 0 {count} 0 0 0 0")
        stream.append(byte)
        window.on_stderr(stream)
    assert window.moved() == {"read": 512 * (5 + len(wrapper.END)), "write": 0}


def test_messages_are_encoded_as_protobuf_specifies():
    assert grpc.encode({1: 150, 2: "ab", 3: {1: 1}, 4: {}}).hex() == "089601120261621a0208012200"


@given(st.lists(st.text(), min_size=1), st.integers(0, 2**63))
def test_what_is_encoded_is_decoded(texts, number):
    decoded = grpc.decode(grpc.encode({3: texts, 170: number}))
    assert decoded == {3: [text.encode() for text in texts], 170: [number]}


def test_a_log_is_read_in_whole_lines_with_the_time_of_its_first_output(tmp_path):
    log = Log(tmp_path / "log")
    log.read()
    first = b"1970-01-01T01:00:01.5+01:00 stderr F no\n1970-01-01T00:00:02.25Z stdout P a \n"
    (tmp_path / "log").write_bytes(first + b"1970-01-01T00:00:03Z stdout F")
    log.read()
    assert (log.stdout, log.stderr, log.first_output) == (b"a ", b"no\n", 2.25)
    (tmp_path / "log").write_bytes(first + b"1970-01-01T00:00:03Z stdout F b\r\n")
    log.read()
    assert log.stdout == b"a b\r\n"
