"""The pipes to the host, and Storm's framing on them, in which every handshake is written."""

from __future__ import annotations

import json
import os
import sys
from typing import Any

from topohost import _codec

MSGPACK_MAPS = frozenset(bytes([code]) for code in (*range(0x80, 0x90), 0xDE, 0xDF))


class Pipes:
    def __init__(self) -> None:
        # Off descriptors 0 and 1, the protocol is safe from print, input and C libraries.
        self.input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        for stream in (sys.stdout, sys.stderr):
            stream.reconfigure(line_buffering=True, encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]

        self._unpacker: Any = None
        if self.input.peek(1)[:1] in MSGPACK_MAPS:
            import msgpack

            self._unpacker = msgpack.Unpacker(strict_map_key=False, max_buffer_size=0)

    def receive(self) -> Any:
        """Return the next message, or None if the host has hung up."""
        if self._unpacker is not None:
            while (message := next(self._unpacker, None)) is None:
                if not (data := self.input.read1(1 << 16)):
                    return None
                self._unpacker.feed(data)
            return message
        lines = []
        while (line := self.input.readline()) not in (b"end\n", b"end\r\n", b""):
            lines.append(line)
        return json.loads(b"".join(lines)) if line else None

    def encode(self, message: dict[str, Any]) -> bytes:
        if self._unpacker is not None:
            return _codec.Msgpack().encoder()(message)
        _codec.check_keys(message)
        try:
            text = json.dumps(
                message, default=_codec.plain_for_json, ensure_ascii=False, allow_nan=False
            )
        except ValueError:
            raise TypeError("Storm's JSON cannot carry NaN or an infinity") from None
        return text.encode() + b"\nend\n"

    def send(self, message: dict[str, Any]) -> None:
        self.write(self.encode(message))

    def write(self, data: bytes) -> None:
        try:
            self._output.write(data)
            self._output.flush()
        except BrokenPipeError:
            os._exit(0)  # The host is gone, and will redo whatever it has not seen.
