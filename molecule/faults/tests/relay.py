"""A TCP relay on loopback, in front of a test host's SSH, that a test can cut or stall."""

import contextlib
import socket
import threading


class Relay:
    def __init__(self, port):
        self._behind = ("127.0.0.1", port)
        self._server = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self.port = self._server.getsockname()[1]
        self.open = True
        # It cuts itself when the host has sent this many bytes.
        self.budget = float("inf")
        # It stalls, and closes nothing, when the host, or the control node, has sent this many.
        self.until_stall = {"host": float("inf"), "control": float("inf")}
        self.stalled = threading.Event()
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client = self._server.accept()[0]
                if not self.open:
                    client.close()
                    continue
                host = socket.create_connection(self._behind)
                self._sockets += [client, host]
                for way in ((client, host, False), (host, client, True)):
                    threading.Thread(target=self._copy, args=way, daemon=True).start()

    def _copy(self, source, sink, counted):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                self.budget -= len(data) * counted
                if self.budget < 0:
                    self.cut()
                sender = "host" if counted else "control"
                self.until_stall[sender] -= len(data)
                if self.until_stall[sender] < 0:
                    self.stalled.set()
                if self.stalled.is_set():
                    return
                sink.sendall(data)
            if not self.stalled.is_set():
                sink.shutdown(socket.SHUT_WR)

    def cut(self):
        self.open = False
        for each in self._sockets:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.cut()
        self._server.shutdown(socket.SHUT_RDWR)
        for each in (self._server, *self._sockets):
            each.close()
