"""Turning what a function returns or raises into a step of the protocol.

Each value is encoded as soon as it is emitted, so later changes to it change nothing.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from types import GeneratorType
from typing import Any

from topohost._api import Addressed, Reject
from topohost._outputs import Outputs
from topohost._wire import Wire

SDK_FOLDER = os.path.dirname(__file__)
LONGEST_TEXT = 16_000
SCALARS = frozenset({str, int, float})


class Steps:
    def __init__(self, wire: Wire, opening: dict[str, Any]) -> None:
        self.wire = wire
        self.encode = wire.codec.encoder()
        self.nothing = self.encode(None)
        self.fields: dict[str, list[str]] = {s["name"]: s["fields"] for s in opening["streams"]}
        self.shape = Outputs(self.fields, opening["predicate"]).shape

    def step(self, result: Any) -> bytes:
        """Encode all that one call gave."""
        if type(result) in SCALARS and self.fields:
            return self.encode((result,))
        if type(result) is not GeneratorType and not isinstance(result, Iterator):
            return self.single(result)
        emits, room = [], self.wire.max_message
        encode, sends_tuples = self.encode, bool(self.fields)
        for item in result:
            if (kind := type(item)) is tuple and sends_tuples:
                emit = encode(item)
            elif kind in SCALARS and sends_tuples:
                emit = encode((item,))
            elif not (emit := self.emit(item)):
                continue
            emits.append(emit)
            if (room := room - len(emit)) < 0:
                raise Reject(self.wire.too_large())
        return self.wire.codec.wrap({}, "emit", emits)

    def single(self, item: Any) -> bytes:
        """Encode a step that emits at most one tuple."""
        emit = self.emit(item)
        if emit and isinstance(item, Addressed):
            return self.wire.codec.wrap({}, "emit", [emit])
        return emit or self.nothing

    def emit(self, item: Any) -> bytes:
        """Encode one tuple, or return nothing if `item` stands for none."""
        shape = self.shape(item)
        if isinstance(shape, Addressed):
            return self.encode(
                {"stream": shape.stream, "task": shape.task_id, "tuple": shape.values}
            )
        return b"" if shape is None else self.encode(shape)

    def failure(self, error: Exception) -> bytes:
        """Encode the step of a call that raised."""
        self.wire.notice(error)
        if isinstance(error, Reject):
            return self.encode({"reject": printable(str(error) or "rejected")})
        return self.encode({"fail": summary(error), "traceback": user_traceback(error)})


def printable(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        text = f"{text[: LONGEST_TEXT // 2]} … {text[-LONGEST_TEXT // 2 :]}"
    return text.encode(errors="backslashreplace").decode()


def summary(error: BaseException) -> str:
    name = type(error).__name__
    return printable(f"{name}: {error}" if str(error) else name)


def user_traceback(error: BaseException) -> str:
    """Format an exception without the SDK's own frames."""
    import traceback

    from topohost._missing import advice

    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [
        frame
        for frame in report.stack
        if not frame.filename.startswith((SDK_FOLDER, "<frozen importlib"))
    ]
    return printable("".join([*report.format(), advice(error)]).rstrip())
