"""The protocol between a measured host and its load generator, both on the loopback interface."""

import socket
import threading

import pytest

from testbed.host.common.errors import SampleFailed
from testbed.host.common.process import Finished
from testbed.host.common.transcript import Transcript
from testbed.host.linux import firewall
from testbed.host.workloads import remote_client

HERE = "127.0.0.1"


def client(case, address, watch):
    if case == "failing":
        return Finished([], aborted="no image")
    watch(bytearray(b"begin \xff"))
    return Finished([], 0, f"{case} to {address}".encode(), b"begin \xff end", 1.5)


@pytest.fixture
def peer(monkeypatch):
    with socket.create_server((HERE, 0)) as unused:
        monkeypatch.setattr(remote_client, "PORT", unused.getsockname()[1])
    listening, log = threading.Event(), []
    monkeypatch.setattr(firewall, "admit", lambda *_: listening.set())
    arguments = ("run", HERE, {"h1": HERE}, client, log.append)
    generator = threading.Thread(target=remote_client.serve_hosts, args=arguments, daemon=True)
    generator.start()
    assert listening.wait(30)
    connected = remote_client.Peer("generator", HERE, HERE, "run")
    yield connected
    connected._channel.close()
    generator.join(30)
    assert log == ["this host is the load generator for h1", "h1 has ended its run"]


def test_the_clients_output_arrives_byte_for_byte_and_its_stderr_as_it_grows(peer):
    seen = []
    result = peer.run("iperf", ["tool"], Transcript(30), lambda err: seen.append(bytes(err)))
    assert seen == [b"begin \xff", b"begin \xff end"]
    assert result == Finished(["tool"], 0, b"iperf to 127.0.0.1", b"begin \xff end", 1.5)


def test_a_client_that_cannot_start_fails_the_sample(peer):
    with pytest.raises(SampleFailed, match="the client on generator: no image"):
        peer.run("failing", ["tool"], Transcript(30), lambda err: None)
