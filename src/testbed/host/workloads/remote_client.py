"""A client on a second host: that host's runner lends its `native` stack to the others.

Each measuring host holds one connection, of JSON lines, for the length of its run. It names a
case, and never a command: the lender has the same suite, and aims only at the host that asks.
"""

from __future__ import annotations

import json
import socket
import threading
import time
from contextlib import suppress
from typing import Any, Callable, Mapping, Sequence

from ..common.errors import Refusal, SampleFailed
from ..common.process import Finished
from ..common.transcript import Transcript
from ..linux import firewall

PORT = 15200
# Runners start within moments of one another, but a large fleet is started in turns.
_PATIENCE = 300

Watcher = Callable[[bytearray], None]
# Runs the client of the case with this label against this address.
Client = Callable[[str, str, Watcher], Finished]


class _Line:
    def __init__(self, connection: socket.socket) -> None:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 60)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.connection, self._reader = connection, connection.makefile("rb")

    def send(self, **message: Any) -> None:
        self.connection.sendall(json.dumps(message).encode() + b"\n")

    def receive(self, timeout: float | None) -> dict[str, Any]:
        self.connection.settimeout(timeout)
        try:
            return dict(json.loads(self._reader.readline(1 << 27)))
        except (ValueError, TypeError) as error:
            raise ConnectionError("the other runner has ended") from error

    def close(self) -> None:
        self._reader.close()
        self.connection.close()


class Peer:
    """A measuring host's end."""

    def __init__(self, name: str, address: str, own: str, run: str) -> None:
        self.name, self.address, self.own = name, address, own
        deadline = time.monotonic() + _PATIENCE
        while True:
            try:
                self._line = _Line(socket.create_connection((address, PORT), 10, (own, 0)))
                self._line.send(run=run)
                self._line.receive(60)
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
        stderr = bytearray()
        try:
            self._line.send(case=case)
            # Another host may have the client for now, and that is not this sample's time.
            self._line.receive(None)
            transcript.restart()
            while True:
                message = self._line.receive(transcript.timeout + 60)
                stderr += message.pop("stderr").encode("latin-1")
                watch(stderr)
                if message:
                    break
        except OSError as error:
            self._line.close()
            raise SampleFailed(f"the client {self.name} is lost: {error}") from error
        stdout = message.pop("stdout").encode("latin-1")
        result = Finished(list(argv), stdout=stdout, stderr=bytes(stderr), **message)
        return transcript.keep(f"the client on {self.name}", result, main=True)


def lend(
    run: str, own: str, hosts: Mapping[str, str], client: Client, say: Callable[[str], None]
) -> None:
    """Return when each of `hosts` has come and gone, or has failed to come."""
    awaited = {address: name for name, address in hosts.items()}
    turn, threads = threading.Lock(), []

    def serve(line: _Line, name: str, address: str) -> None:
        with suppress(OSError, KeyError):
            while True:
                case = line.receive(None)["case"]
                with turn:
                    _answer(line, case, address, client)
        say(f"{name} has ended its run")

    with socket.create_server((own, PORT)) as server:
        # Until the runner cleans up.
        for address in awaited:
            try:
                firewall.admit(address, own, PORT, PORT)
            except SampleFailed as error:
                # The firewall may let that host in as it is.
                say(f"cannot open port {PORT} for {awaited[address]}: {error}")
        deadline = time.monotonic() + _PATIENCE
        while awaited and time.monotonic() < deadline:
            server.settimeout(1)
            with suppress(OSError):
                connection, (address, _) = server.accept()
                line = _Line(connection)
                if address not in awaited or line.receive(10).get("run") != run:
                    line.close()
                    continue
                line.send()
                say(f"this host is the client of {awaited[address]}")
                arguments = (line, awaited.pop(address), address)
                threads.append(threading.Thread(target=serve, args=arguments, daemon=True))
                threads[-1].start()
    for name in awaited.values():
        say(f"{name} has not called; check its testbed_address")
    for thread in threads:
        thread.join()


def _answer(line: _Line, case: str, address: str, client: Client) -> None:
    sent = 0

    def pass_on(stderr: bytes | bytearray, **last: Any) -> None:
        nonlocal sent
        line.send(stderr=stderr[sent:].decode("latin-1"), **last)
        sent = len(stderr)

    line.send()
    result = client(case, address, pass_on)
    outcome = {"status": result.status, "aborted": result.aborted, "seconds": result.seconds}
    pass_on(result.stderr, stdout=result.stdout.decode("latin-1"), **outcome)
