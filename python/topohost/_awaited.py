"""The calls that an async bolt makes for one tuple, with its state, its timer and its attempts."""

from __future__ import annotations

import asyncio
import contextlib
import copy
import inspect
import itertools
from collections.abc import Awaitable, Callable
from typing import Any

from topohost._api import Reject, Timer
from topohost._bolt import Attempts, BoltRunner
from topohost._call import compile_calls
from topohost._declare import declaration_of
from topohost._keyed import LARGE_STEP, KeyedRunner
from topohost._timed import TimedRunner


class Batch:
    def __init__(self, frame: bytes, decode: Callable[[bytes], Any]) -> None:
        self.frame, self.decode, self.message = frame, decode, decode(frame)
        self.untouched: list[list[Any]] | None = None

    def row(self, index: int, again: bool) -> list[Any]:
        """Return a row. For another attempt it is as it arrived: a call may change its lists."""
        if not again:
            return [column[index] for column in self.message["columns"]]
        self.untouched = self.untouched or self.decode(self.frame)["columns"]
        return [copy.deepcopy(column[index]) for column in self.untouched or ()]


class Turn:
    """What is owed for one tuple, one key's timer or a tick."""

    __slots__ = ("age", "batch", "index", "is_done", "is_last", "is_tick", "key", "number", "steps")

    def __init__(self, batch: Batch, index: int, key: int | None, number: int) -> None:
        self.batch, self.index, self.key, self.number = batch, index, key, number
        self.is_tick = batch.message["command"] == "tick"
        self.is_last = index == batch.message.get("count", 1) - 1
        self.is_done = False
        self.steps: list[bytes] = []
        self.age: float | None = None
        """The seconds that its present call has taken, less those when the loop was held."""

    def __lt__(self, other: Turn) -> bool:
        return self.number < other.number


class Calls:
    def __init__(
        self,
        runner: BoltRunner,
        function: Callable[..., Any],
        opening: dict[str, Any],
        flush: Callable[[], None],
    ) -> None:
        self.runner, self.steps, self.flush = runner, runner.steps, flush
        self.numbers = itertools.count()
        self.timeout: float = opening["timeout"]
        leading = "state, " if isinstance(runner, KeyedRunner) else ""
        leading += "timer, " if isinstance(runner, TimedRunner) else ""

        def compile_call(function: Any, binding: dict[str, Any]) -> Any:
            return compile_calls(function, binding, leading=leading, awaited=True)["call"]

        self.calls = [compile_call(function, binding) for binding in opening["inputs"]]
        on_timer = declaration_of(function).on_timer
        self.on_timer = on_timer and compile_call(on_timer, opening["timer"])

    def turns(self, batch: Batch) -> list[Turn]:
        message = batch.message
        keys = message.get("order") or [None] * message.get("count", 1)
        if "keys" in message and isinstance(self.runner, KeyedRunner):
            self.runner.take_keys(message["keys"])
            keys = message["keys"]["slots"]
        return [Turn(batch, index, key, next(self.numbers)) for index, key in enumerate(keys)]

    async def make(self, turn: Turn) -> None:
        runner, message = self.runner, turn.batch.message
        if turn.is_tick:
            turn.steps.append(await self.alone(turn, lambda _: runner.on_tick and runner.on_tick()))
        elif isinstance(runner, TimedRunner):
            await self.with_timer(runner, turn)
        elif isinstance(runner, KeyedRunner):
            turn.steps.append(await self.with_state(runner, turn))
        else:
            call = self.calls[message["input"]]
            turn.steps.append(
                await self.alone(turn, lambda again: call(*turn.batch.row(turn.index, again)))
            )

    async def alone(self, turn: Turn, call: Callable[[bool], Any]) -> bytes:
        outcome = await self.persist(turn, lambda again: self.emitted(call(again)))
        return outcome if isinstance(outcome, bytes) else self.steps.failure(outcome)

    async def with_state(self, runner: KeyedRunner, turn: Turn) -> bytes:
        call, slot = self.calls[turn.batch.message["input"]], turn.key or 0

        async def attempt(again: bool) -> bytes:
            if again:
                runner.undo(slot)
            state = runner.states[slot]
            emitted = await self.emitted(call(state, *turn.batch.row(turn.index, again)))
            step = runner.wire.codec.join(runner.encode_state(state), emitted)
            if len(step) > LARGE_STEP:
                runner.make_room(step)
            runner.saved[slot] = step
            return step

        if isinstance(outcome := await self.persist(turn, attempt), bytes):
            return outcome
        runner.undo(slot)
        return runner.unchanged(self.steps.failure(outcome))

    async def with_timer(self, runner: TimedRunner, turn: Turn) -> None:
        message, slot = turn.batch.message, turn.key or 0
        now, reached = (message["keys"][name][turn.index] for name in ("times", "reached"))
        call = message["command"] == "batch" and self.calls[message["input"]]
        width = runner.widths[message["input"]] if call else 0

        async def step(call: Any, now: int, reached: int | None, part: slice) -> bytes:
            async def attempt(again: bool) -> bytes:
                if again:
                    runner.undo(slot)
                state, touched = runner.before(slot, now, reached, timer := Timer())
                emitted = await self.emitted(
                    call(state, timer, *turn.batch.row(turn.index, again)[part])
                )
                return runner.after(slot, state, touched, timer, reached is None, emitted)

            outcome = await self.persist(turn, attempt)
            return outcome if isinstance(outcome, bytes) else runner.give_up(slot, reached, outcome)

        while (due := runner.times[slot][0]) is not None and due <= reached:
            turn.steps.append(await step(self.on_timer, due, None, slice(width, None)))
            self.flush()
        turn.steps.append(
            await step(call, now, reached, slice(width))
            if call
            else runner.unchanged(self.steps.nothing)
        )

    async def persist(
        self, turn: Turn, attempt: Callable[[bool], Awaitable[bytes]]
    ) -> bytes | Exception:
        """Make as many attempts as are due, and return the step or the last error."""
        attempts, again = Attempts(self.runner.wire, self.runner.attempts), False
        while True:
            turn.age = 0.0
            try:
                return await attempt(again)
            except Exception as error:
                failure = error
            except asyncio.CancelledError as error:
                failure = self.cancellation(turn.age or 0).with_traceback(error.__traceback__)
            turn.age, again = None, True
            if (pause := attempts.pause_after(failure)) is None:
                return failure
            await asyncio.sleep(pause)

    def cancellation(self, age: float) -> Exception:
        if uncancel := getattr(asyncio.current_task(), "uncancel", None):
            uncancel()  # The next attempt is in the same task.
        if age <= self.timeout:
            return RuntimeError("something that it awaited was cancelled")
        return TimeoutError(
            f"the call took over {self.timeout:g}s (topology.subprocess.timeout.secs)"
        )

    async def emitted(self, result: Any) -> bytes:
        """Encode all that one call gives. A tick or a timer function need not be async."""
        if not inspect.isasyncgen(result):
            return self.steps.step(await result if inspect.isawaitable(result) else result)
        wire, emits, size = self.runner.wire, [], 0
        async with contextlib.aclosing(result):
            async for item in result:
                if emit := self.steps.emit(item):
                    emits.append(emit)
                    if (size := size + len(emit)) > wire.max_message:
                        raise Reject(wire.too_large())
        return wire.codec.wrap({}, "emit", emits)
