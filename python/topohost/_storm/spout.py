"""Serving a spout.

The generator has the main thread and may block in it, while another thread takes
Storm's turns. A tuple is kept until it is acked, and emitted again if it fails.
"""

from __future__ import annotations

import collections
import os
import queue
import sys
import threading
import time
from collections.abc import Generator
from typing import Any

from topohost._call import compile_calls
from topohost._pipes import Pipes
from topohost._spout import STOP_SECONDS
from topohost._steps import user_traceback
from topohost._storm.plan import Plan, report, results

TUPLES_PER_TURN = 100
REPLAY_SECONDS = 1.0  # Keeps a tuple that always fails from filling the topology.
DROPPED, FATAL = "dropped", "fatal"  # In place of an ID, on an error.


class StormSpout:
    def __init__(self, pipes: Pipes, plan: Plan) -> None:
        self.pipes, self.plan = pipes, plan
        binding = plan.binder.bind([])
        self.call = compile_calls(plan.function, binding)["call"]
        self.ready: queue.Queue[tuple[str, bytes]] = queue.Queue(TUPLES_PER_TURN)
        self.pending: dict[str, bytes] = {}
        self.failed: collections.deque[tuple[float, str]] = collections.deque()
        self.wanted, self.pulled, self.hung_up = (threading.Event() for _ in range(3))

    def run(self) -> None:
        threading.Thread(target=self.take_turns, daemon=True).start()
        self.wanted.wait()
        try:
            if not self.hung_up.is_set():
                self.pull()
        except Exception as error:
            print(user_traceback(error), file=sys.stderr)
            self.ready.put((FATAL, self.pipes.encode(report(error, "the spout failed"))))
        self.pulled.set()
        self.hung_up.wait()

    def pull(self) -> None:
        items = results(self.call())
        for count, item in enumerate(items, 1):
            try:
                if emit := self.plan.emit(item):
                    self.ready.put((str(count), self.pipes.encode({**emit, "id": str(count)})))
            except Exception as error:
                self.ready.put((DROPPED, self.pipes.encode(report(error, "dropped a tuple"))))
            if self.hung_up.is_set():
                break
        if isinstance(items, Generator):
            items.close()

    def take_turns(self) -> None:
        try:
            while (message := self.pipes.receive()) is not None:
                if isinstance(message, dict):
                    self.take_turn(message["command"], message.get("id"))
        finally:
            self.hung_up.set()
            self.wanted.set()
            self.take_ready()  # The generator may be waiting for room.
            if not self.pulled.wait(STOP_SECONDS):
                os._exit(0)

    def take_turn(self, command: str, tuple_id: Any) -> None:
        if command == "ack":
            self.pending.pop(tuple_id, None)
        elif command == "fail":
            self.failed.append((time.monotonic() + REPLAY_SECONDS, tuple_id))
        elif command == "next":
            self.wanted.set()
            self.replay()
            self.emit_fresh()
        self.pipes.send({"command": "sync"})

    def replay(self) -> None:
        for _ in range(TUPLES_PER_TURN):
            if not self.failed or self.failed[0][0] > time.monotonic():
                return
            self.pipes.write(self.pending.get(self.failed.popleft()[1], b""))

    def emit_fresh(self) -> None:
        fresh = self.take_ready()
        self.pipes.write(b"".join(message for _, message in fresh))
        for tuple_id, message in fresh:
            if tuple_id == FATAL:
                os._exit(1)
            if tuple_id != DROPPED:
                self.pending[tuple_id] = message

    def take_ready(self) -> list[tuple[str, bytes]]:
        return [self.ready.get() for _ in range(self.ready.qsize())]
