"""Serving a bolt whose keys have timers, or expire."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from topohost._api import Timer
from topohost._call import compile_calls
from topohost._declare import declaration_of
from topohost._keyed import LARGE_STEP, KeyedRunner
from topohost._wire import Wire


class TimedRunner(KeyedRunner):
    """Also fires a key's timer, and lets its state expire, before a row that is beyond them."""

    def __init__(self, wire: Wire, function: Callable[..., Any], opening: dict[str, Any]) -> None:
        super().__init__(wire, function, opening)
        self.expire: int = opening.get("expire", 0)
        self.widths = [len(binding["columns"]) for binding in opening["inputs"]]
        on_timer = declaration_of(function).on_timer
        self.on_timer = on_timer and self.compile(on_timer, opening["timer"])
        self.timer = Timer()
        self.times: dict[int, tuple[int | None, int | None]] = {}
        """When each slot's timer is due, and when it was last touched."""

    def compile(self, function: Callable[..., Any], binding: dict[str, Any]) -> Any:
        return compile_calls(function, binding, leading="state, timer, ")["call"]

    def take_keys(self, keys: dict[str, Any]) -> None:
        super().take_keys(keys)
        if keys["forget"]:
            self.times.clear()
        for slot, _, due, touched in keys["load"]:
            self.times[slot] = (due if self.on_timer else None, touched if self.expire else None)

    def process(self, message: dict[str, Any]) -> None:
        self.take_keys(keys := message["keys"])
        call = message["command"] == "batch" and self.loops[message["input"]]
        width = self.widths[message["input"]] if call else 0
        times, append = self.times, self.wire.steps.append
        rows = zip(keys["slots"], keys["times"], keys["reached"], *message["columns"], strict=True)
        timed_rows = self.wire.timings.of(rows) if call else rows
        for index, (slot, now, reached, *row) in enumerate(timed_rows):
            while (due := times[slot][0]) is not None and due <= reached:
                append(self.take_step(self.on_timer, slot, due, None, row, index, width))
                if message["count"] == 1:  # If the process now dies, the timer is not to blame.
                    self.wire.flush()
            if call:
                append(self.take_step(call, slot, now, reached, row, index, width))
            else:
                append(self.unchanged(self.steps.nothing))

    def take_step(
        self, call: Any, slot: int, now: int, reached: int | None, row: Any, index: int, width: int
    ) -> bytes:
        """Call the bolt's function for a row or, if `reached` is None, its timer function."""
        part = slice(width, None) if reached is None else slice(width)
        try:
            return self.attempt(call, slot, now, reached, row[part])
        except Exception as error:
            failure = error
        attempt = functools.partial(self.attempt, call, slot, now, reached)

        def again() -> bytes:
            self.undo(slot)
            return attempt(self.untouched(tuple(row), index)[part])

        outcome = self.retry(failure, again)
        return outcome if isinstance(outcome, bytes) else self.give_up(slot, reached, outcome)

    def give_up(self, slot: int, reached: int | None, error: Exception) -> bytes:
        self.undo(slot)
        if reached is None:
            self.times[slot] = (None, self.times[slot][1])
        return self.unchanged(self.steps.failure(error), None, None, reached is None)

    def attempt(self, call: Any, slot: int, now: int, reached: int | None, row: Any) -> bytes:
        state, touched = self.before(slot, now, reached, timer := self.timer)
        result = call(state, timer, *row)
        emitted = self.steps.nothing if result is None else self.steps.step(result)
        return self.after(slot, state, touched, timer, reached is None, emitted)

    def before(
        self, slot: int, now: int, reached: int | None, timer: Timer
    ) -> tuple[dict[Any, Any], int | None]:
        """Set `timer` for a call, and return the state that it gets and when that is touched."""
        state, (due, touched) = self.states[slot], self.times[slot]
        if reached is None:
            due = None
        elif self.expire:
            if due is None and touched is not None and touched + self.expire <= reached:
                state = {}
            touched = max(now, reached, now if touched is None else touched)
        timer._now, timer._due = now, due
        return state, touched

    def after(
        self,
        slot: int,
        state: dict[Any, Any],
        touched: int | None,
        timer: Timer,
        fired: bool,
        emitted: bytes,
    ) -> bytes:
        """Keep what a call left, and return its step."""
        if (due := timer._due) is None:
            touched = touched if state else None
        elif fired and due <= timer._now:
            raise ValueError("a timer function can only set the timer for a later time")
        stored = self.encode_state(state)
        step = self.wire.codec.join(stored, emitted, (due, touched, fired))
        if len(step) > LARGE_STEP:
            self.make_room(step)
        self.states[slot], self.saved[slot], self.times[slot] = state, step, (due, touched)
        return step
