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

from topohost._call import compile_calls
from topohost._steps import Steps, user_traceback
from topohost._wire import Wire

HEARTBEAT_SECONDS = 0.25
STOP_SECONDS = 1.0  # How long a stop waits for the generator's next yield.


class SpoutRunner:
    def __init__(self, wire: Wire, function: Callable[..., Any], opening: dict[str, Any]) -> None:
        self.wire = wire
        self.steps = Steps(wire, opening)
        self.call = compile_calls(function, opening["inputs"][0], {}, plain_tuples=True)["call"]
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
