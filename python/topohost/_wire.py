"""The messages of the batch protocol."""

from __future__ import annotations

import os
import threading
from typing import Any

from topohost import _codec, _metrics
from topohost._pipes import Pipes
from topohost._timings import Timings

PROTOCOL_VERSION = 1
FRAME_BYTES = 1 << 20  # Steps are split into frames of about this size.


class Wire:
    """Frames messages. Any thread may send; one may receive."""

    def __init__(self, pipes: Pipes, offer: dict[str, Any]) -> None:
        """Take the host's offer."""
        self._pipes, self._input = pipes, pipes.input
        self.codec = _codec.choose(offer["codecs"])
        self.max_message: int = offer["max_message"]
        accepted = {"version": PROTOCOL_VERSION, "codec": self.codec.name, "starts_slowly": True}
        pipes.send({"pid": os.getpid(), "batch": accepted})

        self.steps: list[bytes] = []
        """Finished steps, encoded. The main thread appends to it without a lock."""
        self.is_open = False
        """Whether the host has a task for this process, to which metrics can go."""
        self.timings = Timings()
        self._encode = self.codec.encoder()
        self._steps_sent = 0
        self._lock = threading.RLock()

    def receive_frame(self) -> bytes:
        """Return the next message undecoded, or nothing if the host has hung up."""
        size = int.from_bytes(self._input.read(4), "big")
        frame = self._input.read(size)
        return frame if len(frame) == size else b""

    def receive(self) -> dict[str, Any] | None:
        frame = self.receive_frame()
        return self.codec.decode(frame) if frame else None

    def send(self, message: dict[str, Any]) -> None:
        """Send a message, after the steps that are finished."""
        with self._lock:
            self.flush()
            self._write(self.codec.encoder()(message))

    def log(self, level: int, text: str) -> None:
        """Send a line for the host's log, at one of Storm's levels."""
        with self._lock:
            self._write(self.codec.encoder()({"command": "log", "level": level, "msg": text}))

    def notice(self, error: Exception) -> None:
        """See a failure before it is reported, while a debugger can still look into it."""

    def steps_finished(self) -> int:
        """Return how many steps there have been, sent or not."""
        with self._lock:
            return self._steps_sent + len(self.steps)

    def flush(self) -> None:
        """Send the metrics that have changed, and the steps that are finished."""
        with self._lock:
            if self.is_open and _metrics.known and (changes := _metrics.take_changes()):
                self._write(self.codec.encoder()({"command": "metrics", **changes}))
            steps = self.steps[:]
            if steps:
                del self.steps[: len(steps)]
                self._steps_sent += len(steps)
                self._write_steps(steps)

    def _write_steps(self, steps: list[bytes]) -> None:
        if (took := self.timings.take()) is None:
            frame = self.codec.wrap({"command": "steps"}, "steps", steps)
        else:
            frame = self._around({"took": took, "steps": None}, self.codec.sequence(steps))
        if len(frame) > 2 * FRAME_BYTES and len(steps) > 1:
            del frame
            self._write_steps(steps[: len(steps) // 2])
            self._write_steps(steps[len(steps) // 2 :])
        elif len(frame) > self.max_message:
            self._write_steps([self.codec.encoder()({"reject": self.too_large()})])
        else:
            self._write(frame)

    def send_shared(self, step: bytes, tuples: int) -> None:
        """Send one step that stands for several tuples together."""
        with self._lock:
            self.flush()
            self._steps_sent += tuples
            self._write(self._around({"shared": tuples, "steps": [None]}, step))

    def _around(self, keys: dict[str, Any], encoded: bytes) -> bytes:
        """Encode a message of steps, with `encoded` in place of its last None."""
        head = self._encode({"command": "steps", **keys})
        return encoded.join(head.rsplit(self._encode(None), 1))

    def too_large(self) -> str:
        return f"what it emits for this tuple is over the limit of {self.max_message >> 20} MiB"

    def _write(self, frame: bytes) -> None:
        self._pipes.write(len(frame).to_bytes(4, "big") + frame)
