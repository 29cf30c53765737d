"""Serving a bolt: one step for each tuple, in order."""

from __future__ import annotations

import copy
import threading
import time
from collections.abc import Callable
from typing import Any

from topohost._api import Reject, Retry
from topohost._call import blocking, compile_calls
from topohost._declare import declaration_of
from topohost._steps import SCALARS, Steps, printable
from topohost._wire import Wire

# Sending what is finished this often lets the host tell a slow batch from a hung tuple.
PROGRESS_SECONDS = 0.2
FIRST_WAIT_SECONDS = 0.05
LONGEST_WAIT_SECONDS = 5.0

LOOP = """
def run(rows):
    for {target} in rows:
        try:
            result = {call}
            append({encode})
            continue
        except Exception as error:
            failure = error
        append(recover(failure, call, ({names})))
"""
ENCODE = """
    nothing if result is None
    else encode(result) if (kind := type(result)) is tuple
    else encode((result,)) if kind in scalars
    else step(result)
"""


class Attempts:
    """Decides whether a call that failed is made again. With `most` at 0, not even after Retry."""

    def __init__(self, wire: Wire, most: int) -> None:
        self.wire, self.left, self.wait = wire, most, FIRST_WAIT_SECONDS

    def pause_after(self, error: Exception) -> float | None:
        """Return the seconds before the next attempt, or None if there is to be none."""
        if not isinstance(error, Retry) or self.left == 0:
            self.left -= 1
            return 0 if self.left > 0 and not isinstance(error, Reject) else None
        cause, pause = printable(str(error) or "the function raised Retry"), self.wait
        self.wire.send({"command": "waiting", "cause": cause, "seconds": pause})
        self.wait = min(2 * pause, LONGEST_WAIT_SECONDS)
        return pause


class BoltRunner:
    def __init__(self, wire: Wire, function: Callable[..., Any], opening: dict[str, Any]) -> None:
        self.wire = wire
        self.steps = Steps(wire, opening)
        self.attempts: int = opening["attempts"]
        self.on_tick = declaration_of(function).on_tick
        self.loops = [self.compile(function, binding) for binding in opening["inputs"]]
        self.frame = b""
        self.first_step = 0
        self.untouched_columns: list[list[Any]] | None = None

    def compile(self, function: Callable[..., Any], binding: dict[str, Any]) -> Any:
        scope = {
            "append": self.wire.steps.append,
            "encode": self.steps.encode,
            "nothing": self.steps.nothing,
            "scalars": SCALARS,
            "step": self.steps.step,
            "recover": self.recover,
        }
        encode = ENCODE if self.steps.fields else "step(result)"
        return compile_calls(function, binding, scope, LOOP, encode=encode)["run"]

    def run(self) -> None:
        threading.Thread(target=self.report_progress, daemon=True).start()
        while frame := self.wire.receive_frame():
            self.frame, self.untouched_columns = frame, None
            self.first_step = self.wire.steps_finished()
            message = self.wire.codec.decode(frame)
            self.wire.timings.begin(message.get("count", 0))
            if message["command"] in ("batch", "timers"):
                self.process(message)
                self.wire.timings.end()
            elif self.on_tick:
                self.tick(blocking(self.on_tick))
            self.wire.flush()

    def process(self, message: dict[str, Any]) -> None:
        columns = message["columns"] or [range(message["count"])]
        rows = columns[0] if len(columns) == 1 else zip(*columns, strict=True)
        self.loops[message["input"]](self.wire.timings.of(rows))

    def tick(self, on_tick: Callable[[], Any]) -> None:
        try:
            self.wire.steps.append(self.steps.step(on_tick()))
            return
        except Exception as error:
            failure = error
        self.wire.steps.append(self.recover(failure, on_tick, ()))

    def report_progress(self) -> None:
        while True:
            time.sleep(PROGRESS_SECONDS)
            self.wire.flush()

    def recover(self, error: Exception, call: Callable[..., Any], row: tuple[Any, ...]) -> bytes:
        """Return the step for a call that raised."""
        outcome = self.retry(error, lambda: self.steps.step(call(*self.untouched(row))))
        return outcome if isinstance(outcome, bytes) else self.steps.failure(outcome)

    def retry(self, error: Exception, attempt: Callable[[], bytes]) -> bytes | Exception:
        """Try again as often as is due, and return the step or the last error.

        Trying here, and not at the host, keeps the order and repeats no other tuple. Call
        it outside `except`, or the traceback of each attempt would include the first.
        """
        attempts = Attempts(self.wire, self.attempts)
        while (pause := attempts.pause_after(error)) is not None:
            time.sleep(pause)
            try:
                return attempt()
            except Exception as again:
                error = again
        return error

    def untouched(self, row: tuple[Any, ...], index: int | None = None) -> tuple[Any, ...]:
        """Return the current row as it arrived: a failed call may have changed its lists."""
        if not any(isinstance(value, (list, dict)) for value in row):
            return row
        if self.untouched_columns is None:
            self.untouched_columns = self.wire.codec.decode(self.frame)["columns"]
        if index is None:
            index = self.wire.steps_finished() - self.first_step
        return tuple(copy.deepcopy(column[index]) for column in self.untouched_columns)
