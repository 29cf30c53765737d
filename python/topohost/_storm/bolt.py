"""Serving a bolt: for each tuple, its anchored emits and an ack, or none of them and a fail."""

from __future__ import annotations

import copy
import time
from collections.abc import Sequence
from typing import Any

from topohost._api import Reject, Retry, context
from topohost._bolt import FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS
from topohost._call import blocking, compile_calls
from topohost._pipes import Pipes
from topohost._steps import printable
from topohost._storm.conversion import convert
from topohost._storm.plan import NO_BATCHES, Plan, report, results

TICK_KEY = "topology.tick.tuple.freq.secs"
WARN = 3
LONGEST_TUPLE = 1000  # As shown in an error.
MOST_BYTES = 128 << 20  # Of the emits for one tuple, which are held until the call ends.


class Input:
    def __init__(self, plan: Plan, fields: list[str]) -> None:
        binding = plan.binder.bind(fields)
        self.fields, self.columns = fields, binding["columns"]
        self.takes_columns = bool(self.columns) and all(c.get("column") for c in self.columns)
        self.call = compile_calls(plan.function, binding)["call"]
        self.kept = [fields.index(field) for field in plan.kept]

    def argument(self, values: list[Any], column: dict[str, Any]) -> Any:
        # What a call changes must reach neither the kept fields nor its next attempt.
        value = copy.deepcopy(values[column["field"]])
        if self.takes_columns and not isinstance(value, list) and value is not None:
            raise TypeError(
                f"field {self.fields[column['field']]!r} is not a list, and {NO_BATCHES}"
            )
        try:
            return convert(value, column["type"], column["optional"])
        except Reject as error:
            raise Reject(f"field {self.fields[column['field']]!r}: {error}") from None


class StormBolt:
    def __init__(self, pipes: Pipes, plan: Plan) -> None:
        self.pipes, self.plan = pipes, plan
        self.inputs = {source: Input(plan, fields) for source, fields in plan.inputs.items()}
        self.on_tick = plan.declaration.on_tick and blocking(plan.declaration.on_tick)

    def run(self) -> None:
        if self.on_tick and not context().config.get(TICK_KEY):
            self.warn(f"it gets no ticks unless {TICK_KEY} is set")
        while (message := self.pipes.receive()) is not None:
            if not isinstance(message, dict):
                continue
            if message["stream"] == "__heartbeat":
                self.pipes.send({"command": "sync"})
            else:
                self.pipes.write(self.answer(message))

    def warn(self, text: str) -> None:
        self.pipes.send({"command": "log", "level": WARN, "msg": printable(text)})

    def answer(self, message: dict[str, Any]) -> bytes:
        wait = FIRST_WAIT_SECONDS
        while True:
            try:
                return self.process(message) + self.settle("ack", message)
            except Retry as error:
                # Any message counts as a heartbeat, so the warnings keep the worker alive.
                self.warn(f"waiting: {str(error) or 'the function raised Retry'}")
                time.sleep(wait)
                wait = min(2 * wait, LONGEST_WAIT_SECONDS)
            except Exception as error:
                # Failing a rejected tuple would only bring it back.
                rejected = isinstance(error, Reject)
                what = f"{'rejected' if rejected else 'failed'} {message['tuple']}"
                verdict = self.settle("ack" if rejected else "fail", message)
                return self.pipes.encode(report(error, what[:LONGEST_TUPLE])) + verdict

    def settle(self, verdict: str, message: dict[str, Any]) -> bytes:
        return self.pipes.encode({"command": verdict, "id": message["id"]})

    def process(self, message: dict[str, Any]) -> bytes:
        if message["stream"] == "__tick":
            result = self.on_tick() if self.on_tick else iter(())
            return self.emits(result, [None] * len(self.plan.kept), [])
        source, values = self.inputs[message["comp"], message["stream"]], message["tuple"]
        result = source.call(*(source.argument(values, column) for column in source.columns))
        return self.emits(result, [values[field] for field in source.kept], [message["id"]])

    def emits(self, result: Any, kept: Sequence[Any], anchors: list[str]) -> bytes:
        data = bytearray()
        for item in results(result):
            if emit := self.plan.emit(item, kept):
                data += self.pipes.encode({**emit, "anchors": anchors})
            if len(data) > MOST_BYTES:
                raise Reject(f"what it emits is over the limit of {MOST_BYTES >> 20} MiB")
        return bytes(data)
