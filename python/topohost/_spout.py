"""Serving a spout.

The generator has the main thread and may block in it, so one more thread sends
what it has yielded, and another listens to the host.
"""

from __future__ import annotations

import os
import queue
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from typing import Any

from topohost import _stored
from topohost._api import Position
from topohost._call import compile_calls
from topohost._load import parameters_of
from topohost._steps import Steps, user_traceback
from topohost._wire import FRAME_BYTES, Wire

HEARTBEAT_SECONDS = 0.25
STOP_SECONDS = 1.0  # How long a stop waits for the generator's next yield.


class SpoutRunner:
    def __init__(self, wire: Wire, function: Callable[..., Any], opening: dict[str, Any]) -> None:
        self.wire = wire
        self.steps = Steps(wire, opening)
        self.call = compile_calls(function, opening["inputs"][0])["call"]
        self.credits: queue.SimpleQueue[int] = queue.SimpleQueue()
        self.doorbell: queue.SimpleQueue[None] = queue.SimpleQueue()
        self.stopping = False
        self.finished = threading.Event()

    def run(self) -> None:
        threading.Thread(target=self.listen, daemon=True).start()
        threading.Thread(target=self.deliver, daemon=True).start()
        try:
            result = self.call()
            items = result if isinstance(result, Iterator) else iter([result])
            self.pull(items)
            if isinstance(items, Generator):
                items.close()
            self.wire.send({"command": "done"})
        except Exception as error:
            sys.exit(user_traceback(error))
        finally:
            self.finished.set()
            self.wire.flush()

    def pull(self, items: Iterator[Any]) -> None:
        """Take items for as long as the host has asked for more."""
        finished, single = self.wire.steps, self.steps.single
        credit = self.credits.get()
        if self.stopping:
            return
        for item in items:
            try:
                finished.append(single(item))
            except Exception as error:
                finished.append(self.steps.failure(error))
            if len(finished) == 1:
                self.doorbell.put(None)
            if not (credit := credit - 1):
                credit = self.credits.get()
            if self.stopping:
                return

    def deliver(self) -> None:
        while not self.finished.is_set():
            try:
                self.doorbell.get(timeout=HEARTBEAT_SECONDS)
            except queue.Empty:
                self.wire.send({"command": "steps", "steps": []})
            while self.wire.steps:
                self.wire.flush()

    def listen(self) -> None:
        while (message := self.wire.receive()) and message["command"] == "next":
            self.credits.put(message["count"])
        self.stopping = True
        self.credits.put(1)
        if not self.finished.wait(STOP_SECONDS):
            self.wire.send({"command": "done"})
            os._exit(0)


class ResumingRunner(SpoutRunner):
    """Holds what the generator yields until its next position, and sends the two as one step."""

    def __init__(self, wire: Wire, function: Callable[..., Any], opening: dict[str, Any]) -> None:
        parameter = next(p for p in parameters_of(function) if p.name == "position")
        start = None if parameter.default is parameter.empty else parameter.default
        if "position" in opening:
            start = _stored.load(opening["position"])["position"]
        binding = opening["inputs"][0]
        binding["options"].append({"name": "position", "rest": False, "type": "", "value": start})
        self.encode_state = _stored.encoder(wire.codec)
        super().__init__(wire, function, opening)

    def pull(self, items: Iterator[Any]) -> None:
        held: list[bytes] = []
        size = unsent = 0
        credit = self.credits.get()
        if self.stopping:
            return
        for item in items:
            if type(item) is Position:
                self.report(item, held)
                if (unsent := unsent + size) > FRAME_BYTES:
                    self.wire.flush()
                held, size, unsent = [], 0, unsent % FRAME_BYTES
                if not (credit := credit - 1):
                    credit = self.credits.get()
            elif item is not None:
                try:
                    held.append(self.steps.single(item))
                except Exception as error:
                    held.append(self.steps.failure(error))
                if (size := size + len(held[-1]) + 1) > self.wire.max_message // 2:
                    most = self.wire.max_message >> 21
                    sys.exit(f"it yielded over {most} MiB without a topohost.position(…)")
            if self.stopping:
                return
        if held:
            sys.exit(f"it ended without yielding topohost.position(…) after {len(held)} tuple(s)")

    def report(self, position: Position, held: list[bytes]) -> None:
        codec = self.wire.codec
        try:
            stored = self.encode_state({"position": position.value})
        except _stored.Unstorable as error:
            sys.exit(f"its position cannot be stored: a value in it is {error.what}")
        self.wire.steps.append(codec.join(stored, codec.sequence(held)))
        if len(self.wire.steps) == 1:
            self.doorbell.put(None)
