"""The protocol by which one host acts as the load generator for the other hosts of a run.

Each measured host keeps one connection of JSON lines open for its whole run. A request names a
case, never a command: the load generator has the same suite, and sends traffic only to the host
that asks.
"""

from __future__ import annotations

import json
import socket
import threading
import time
from contextlib import suppress
from typing import Callable, Mapping, Sequence, TypedDict, cast

from ..common.errors import Refusal, SampleFailed
from ..common.process import Finished
from ..common.transcript import Transcript
from ..linux import firewall

PORT = 15200
# In seconds. Runners start almost together, but Ansible starts a large fleet in batches.
_CONNECT_TIMEOUT = 300

# Is called with all of the client's stderr each time that it grows.
Watcher = Callable[[bytearray], None]
# Runs a case's client. It takes the case's label and the server's address.
Client = Callable[[str, str, Watcher], Finished]


class _Message(TypedDict, total=False):
    """One line of the protocol. An empty message is an acknowledgement."""

    # From the measured host: first the run's name, then a case's label for each sample.
    run: str
    case: str
    # From the load generator: what the client has added to stderr. Bytes travel as Latin-1.
    stderr: str
    # Only in the last message of a sample, as in `Finished`.
    stdout: str
    status: int | None
    aborted: str | None
    seconds: float


class _Channel:
    """A TCP connection that carries one JSON message per line."""

    def __init__(self, connection: socket.socket) -> None:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 60)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.connection, self._reader = connection, connection.makefile("rb")

    def send(self, message: _Message) -> None:
        self.connection.sendall(json.dumps(message).encode() + b"\n")

    def receive(self, timeout: float | None) -> _Message:
        self.connection.settimeout(timeout)
        try:
            return cast(_Message, dict(json.loads(self._reader.readline(1 << 27))))
        except (ValueError, TypeError) as error:
            raise ConnectionError("the other runner has ended") from error

    def close(self) -> None:
        self._reader.close()
        self.connection.close()


class Peer:
    """A measured host's connection to its load generator.

    `name` and `address` are the load generator's, and `own` is this host's address.
    """

    def __init__(self, name: str, address: str, own: str, run: str) -> None:
        self.name, self.address, self.own = name, address, own
        deadline = time.monotonic() + _CONNECT_TIMEOUT
        while True:
            try:
                self._channel = _Channel(socket.create_connection((address, PORT), 10, (own, 0)))
                self._channel.send({"run": run})
                self._channel.receive(60)
                return
            except OSError as error:
                if time.monotonic() > deadline:
                    raise Refusal(
                        f"the client {name} does not answer at {address}:{PORT} ({error}); check "
                        "its firewall, and testbed_address of both hosts"
                    ) from error
                time.sleep(1)

    def run(
        self, case: str, argv: Sequence[str], transcript: Transcript, watch: Watcher
    ) -> Finished:
        """Have the load generator run a case's client, and add the result to the transcript.

        `argv` is only recorded: the load generator builds the same command from the case.
        """
        stderr = bytearray()
        try:
            self._channel.send({"case": case})
            # It may be busy with another host. That wait does not count against the deadline.
            self._channel.receive(None)
            transcript.restart()
            while True:
                message = self._channel.receive(transcript.timeout + 60)
                stderr += message.pop("stderr").encode("latin-1")
                watch(stderr)
                if message:
                    break
        except OSError as error:
            self._channel.close()
            raise SampleFailed(f"the client {self.name} is lost: {error}") from error
        result = Finished(
            list(argv),
            status=message["status"],
            stdout=message["stdout"].encode("latin-1"),
            stderr=bytes(stderr),
            seconds=message["seconds"],
            aborted=message["aborted"],
        )
        return transcript.keep(f"the client on {self.name}", result, main=True)


def serve_hosts(
    run: str, own: str, hosts: Mapping[str, str], client: Client, log: Callable[[str], None]
) -> None:
    """Act as the load generator for `hosts`, one sample at a time, listening at `own`.

    `hosts` has their addresses by name. Returns when each has disconnected, or has failed to
    connect in time.
    """
    awaited = {address: name for name, address in hosts.items()}
    one_at_a_time, threads = threading.Lock(), []

    def serve(channel: _Channel, name: str, address: str) -> None:
        with suppress(OSError, KeyError):
            while True:
                case = channel.receive(None)["case"]
                with one_at_a_time:
                    _answer(channel, case, address, client)
        log(f"{name} has ended its run")

    with socket.create_server((own, PORT)) as server:
        # The firewall rules stay until the runner cleans up.
        for address in awaited:
            try:
                firewall.admit(address, own, PORT, PORT)
            except SampleFailed as error:
                # Carry on, since the firewall may accept that host already.
                log(f"cannot open port {PORT} for {awaited[address]}: {error}")
        deadline = time.monotonic() + _CONNECT_TIMEOUT
        while awaited and time.monotonic() < deadline:
            server.settimeout(1)
            with suppress(OSError):
                connection, (address, _) = server.accept()
                channel = _Channel(connection)
                if address not in awaited or channel.receive(10).get("run") != run:
                    channel.close()
                    continue
                channel.send({})
                log(f"this host is the load generator for {awaited[address]}")
                arguments = (channel, awaited.pop(address), address)
                threads.append(threading.Thread(target=serve, args=arguments, daemon=True))
                threads[-1].start()
    for name in awaited.values():
        log(f"{name} has not connected; check its testbed_address")
    for thread in threads:
        thread.join()


def _answer(channel: _Channel, case: str, address: str, client: Client) -> None:
    """Run one client, sending its stderr as it grows, and then its result."""
    sent = 0

    def forward(stderr: bytes | bytearray, outcome: _Message) -> None:
        nonlocal sent
        channel.send({"stderr": stderr[sent:].decode("latin-1"), **outcome})
        sent = len(stderr)

    channel.send({})
    result = client(case, address, lambda stderr: forward(stderr, {}))
    outcome: _Message = {
        "stdout": result.stdout.decode("latin-1"),
        "status": result.status,
        "aborted": result.aborted,
        "seconds": result.seconds,
    }
    forward(result.stderr, outcome)
