"""One gRPC call on a Unix socket. curl speaks HTTP/2, and the messages are simple enough."""

from __future__ import annotations

import re
import tempfile
import urllib.parse
from pathlib import Path
from typing import Any, Mapping

from ...common import process
from ...common.process import Finished


def _varint(number: int) -> bytes:
    low, rest = number & 0x7F, number >> 7
    return bytes([low | 0x80]) + _varint(rest) if rest else bytes([low])


def encode(message: Mapping[int, Any]) -> bytes:
    """Protocol Buffers, from fields by their numbers. A list is a repeated field."""
    encoded = b""
    for field, values in message.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                encoded += _varint(field << 3) + _varint(value)
            else:
                data = value.encode() if isinstance(value, str) else encode(value)
                encoded += _varint(field << 3 | 2) + _varint(len(data)) + data
    return encoded


def _read_varint(data: bytes, position: int) -> tuple[int, int]:
    number = shift = 0
    while True:
        number |= (data[position] & 0x7F) << shift
        position, shift = position + 1, shift + 7
        if data[position - 1] < 0x80:
            return number, position


def decode(data: bytes) -> dict[int, list[Any]]:
    """Each field's values: a number, or the bytes of a string or a message."""
    fields: dict[int, list[Any]] = {}
    position = 0
    while position < len(data):
        key, position = _read_varint(data, position)
        value: int | bytes
        if key & 7 == 0:
            value, position = _read_varint(data, position)
        else:
            length = {1: 8, 5: 4}.get(key & 7)
            if length is None:
                length, position = _read_varint(data, position)
            value, position = data[position : position + length], position + length
        fields.setdefault(key >> 3, []).append(value)
    return fields


def call(
    socket: str, method: str, request: Mapping[int, Any], timeout: float
) -> tuple[Finished, dict[int, list[Any]]]:
    """The call as a command whose status is gRPC's, and the reply."""
    body = encode(request)
    with tempfile.TemporaryDirectory(dir=Path(socket).parents[1]) as scratch:
        sent, received = Path(scratch, "request"), Path(scratch, "reply")
        sent.write_bytes(b"\0" + len(body).to_bytes(4, "big") + body)
        received.touch()
        argv = [
            *("curl", "--disable", "--silent", "--show-error", "--http2-prior-knowledge"),
            *("--unix-socket", socket, "--header", "content-type: application/grpc"),
            *("--header", "te: trailers", "--data-binary", f"@{sent}", "--dump-header", "-"),
            *("--output", str(received), f"http://localhost/{method}"),
        ]
        result = process.run(argv, timeout)
        reply = received.read_bytes()[5:]
    headers = dict(re.findall(r"^grpc-(status|message): *(.*?)\r?$", result.text, re.M))
    result.argv, result.stdout = ["grpc", socket, method, repr(request)], b""
    if result.status == 0:
        result.status = int(headers.get("status", 2))
        result.stderr = urllib.parse.unquote_to_bytes(headers.get("message", ""))
    return result, decode(reply) if result.status == 0 else {}
