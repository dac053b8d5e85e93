"""One gRPC call on a Unix socket. curl speaks HTTP/2, and the messages are simple enough."""

from __future__ import annotations

import re
import tempfile
import urllib.parse
from pathlib import Path
from typing import Dict, List, Mapping, Sequence, Union

from ...common import process
from ...common.process import Finished

# A message to send, by field number. A list is a repeated field.
_Value = Union[int, str, "Message"]
Message = Mapping[int, Union[_Value, Sequence[_Value]]]
# A received message: by field number, each value as a number, or as a string's or message's bytes.
Fields = Dict[int, List[Union[int, bytes]]]


def _varint(number: int) -> bytes:
    low, rest = number & 0x7F, number >> 7
    return bytes([low | 0x80]) + _varint(rest) if rest else bytes([low])


def encode(message: Message) -> bytes:
    """Serialize a message as Protocol Buffers."""
    encoded = b""
    for field, values in message.items():
        repeated: Sequence[_Value] = [values] if isinstance(values, (int, str, Mapping)) else values
        for value in repeated:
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


def decode(data: bytes) -> Fields:
    """Parse one level of a serialized message."""
    fields: Fields = {}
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


def byte_values(fields: Fields, number: int) -> list[bytes]:
    """The values of a field of strings or messages. Empty if the field is absent."""
    return [value for value in fields.get(number, []) if isinstance(value, bytes)]


def text(fields: Fields, number: int) -> str:
    """The value of a string field that has to be present."""
    return byte_values(fields, number)[0].decode()


def call(socket: str, method: str, request: Message, timeout: float) -> tuple[Finished, Fields]:
    """Call a method. Returns the call as a command with gRPC's status, and the reply."""
    body = encode(request)
    with tempfile.TemporaryDirectory(dir=Path(socket).parents[1]) as scratch:
        sent, received = Path(scratch, "request"), Path(scratch, "reply")
        sent.write_bytes(b"\0" + len(body).to_bytes(4, "big") + body)
        received.touch()
        argv = [
            "curl",
            "--disable",
            "--silent",
            "--show-error",
            "--http2-prior-knowledge",
            "--unix-socket",
            socket,
            "--header",
            "content-type: application/grpc",
            "--header",
            "te: trailers",
            "--data-binary",
            f"@{sent}",
            "--dump-header",
            "-",
            "--output",
            str(received),
            f"http://localhost/{method}",
        ]
        result = process.run(argv, timeout)
        reply = received.read_bytes()[5:]
    headers = dict(re.findall(r"^grpc-(status|message): *(.*?)\r?$", result.text, re.M))
    result.argv, result.stdout = ["grpc", socket, method, repr(request)], b""
    if result.status == 0:
        result.status = int(headers.get("status", 2))
        result.stderr = urllib.parse.unquote_to_bytes(headers.get("message", ""))
    return result, decode(reply) if result.status == 0 else {}
