"""Serving an async bolt: many calls are under way, and their steps go out in the tuples' order."""

from __future__ import annotations

import asyncio
import collections
import heapq
import threading
import time
from collections.abc import Callable
from typing import Any

from topohost._awaited import Batch, Calls, Turn
from topohost._bolt import PROGRESS_SECONDS, BoltRunner
from topohost._loop import event_loop

MOST_HELD_BYTES = 64 << 20  # Of steps that wait behind a slow call.


class ConcurrentRunner:
    def __init__(
        self, runner: BoltRunner, function: Callable[..., Any], opening: dict[str, Any]
    ) -> None:
        self.wire, self.loop = runner.wire, event_loop()
        self.calls = Calls(runner, function, opening, self.flush)
        self.limit: int = opening["concurrency"]
        self.beat_seconds: float = min(PROGRESS_SECONDS, opening["timeout"] / 4)
        self.unsent: collections.deque[Turn] = collections.deque()
        self.ready: list[Turn] = []
        """A heap, so that the turn that others' steps wait for is the first to start."""
        self.behind: dict[Any, collections.deque[Turn]] = {}
        """For each key that has a turn ready or under way, the later ones."""
        self.running: dict[Turn, asyncio.Task[None]] = {}
        self.took: list[int] = []
        self.wire.timings.took = self.took
        self.held = self.held_told = self.held_bytes = 0
        self.flushed_at = 0.0
        self.will_flush = self.is_beating = self.is_stuck = False
        self.ended: asyncio.Future[None] = self.loop.create_future()

    def run(self) -> None:
        threading.Thread(target=self.listen, daemon=True).start()
        self.loop.run_until_complete(self.ended)

    def listen(self) -> None:
        while frame := self.wire.receive_frame():
            self.loop.call_soon_threadsafe(self.take, frame)
        self.loop.call_soon_threadsafe(self.ended.set_result, None)

    def take(self, frame: bytes) -> None:
        try:
            turns = self.calls.turns(Batch(frame, self.wire.codec.decode))
        except Exception as error:  # The loop would only log it, and the host would wait.
            self.ended.set_exception(error)
            return
        self.unsent.extend(turns)
        for turn in turns:
            if turn.key in self.behind:
                self.behind[turn.key].append(turn)
            elif not turn.is_tick:
                heapq.heappush(self.ready, turn)
                if turn.key is not None:
                    self.behind[turn.key] = collections.deque()
        self.flush()
        if not self.is_beating:
            self.is_beating = True
            self.loop.call_later(self.beat_seconds, self.beat)

    def start(self) -> None:
        head = self.unsent[0] if self.unsent else None
        if head and head.is_tick and head not in self.running:  # It has waited for those before it.
            self.running[head] = self.loop.create_task(self.take_turn(head))
        while self.ready and len(self.running) < self.limit:
            if self.held_bytes > MOST_HELD_BYTES and self.ready[0] is not head:
                break
            turn = heapq.heappop(self.ready)
            self.running[turn] = self.loop.create_task(self.take_turn(turn))

    async def take_turn(self, turn: Turn) -> None:
        began = time.perf_counter_ns()
        try:
            await self.calls.make(turn)
        except BaseException as error:  # A panic in Polars is not an Exception.
            self.ended.set_exception(error)
            return
        if turn.batch.message["command"] == "batch":
            self.took.append(time.perf_counter_ns() - began)
        turn.is_done, self.held = True, self.held + 1
        self.held_bytes += sum(map(len, turn.steps))
        del self.running[turn]
        if later := self.behind.get(turn.key):
            heapq.heappush(self.ready, later.popleft())
        else:
            self.behind.pop(turn.key, None)
        if (
            time.monotonic() - self.flushed_at > self.beat_seconds
        ):  # Calls may be blocking the loop.
            self.flush()
        elif not self.will_flush:
            self.will_flush = True
            self.loop.call_soon(self.flush)

    def flush(self) -> None:
        """Send the steps that no unfinished turn comes before, and start what can be started."""
        self.will_flush, self.flushed_at = False, time.monotonic()
        done = []
        while self.unsent and self.unsent[0].is_done:
            done.append(self.unsent.popleft())
        self.held -= len(done)
        if self.held != self.held_told:
            self.tell()
        for turn in done:
            self.wire.steps.extend(turn.steps)
            self.held_bytes -= sum(map(len, turn.steps))
            if turn.is_last:  # A message never spans two batches.
                self.wire.flush()
        if self.unsent:  # If the process now dies, the timers that have fired are not to blame.
            self.wire.steps.extend(self.unsent[0].steps)
            self.unsent[0].steps.clear()
        self.wire.flush()
        self.start()

    def tell(self) -> None:
        if not self.is_stuck:
            self.held_told = self.held
            self.wire.send({"command": "working", "held": self.held})

    def beat(self) -> None:
        """Cancel the calls that have hung. If one will not end, fall silent: the host acts."""
        timeout, self.is_stuck = self.calls.timeout, False
        for turn, task in self.running.items():
            if turn.age is not None:
                before, turn.age = turn.age, turn.age + self.beat_seconds
                if before <= timeout < turn.age:
                    task.cancel()
                self.is_stuck |= turn.age > 2 * timeout
        self.is_beating = bool(self.unsent)
        if self.is_beating:
            self.tell()
            self.loop.call_later(self.beat_seconds, self.beat)
