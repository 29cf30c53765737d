"""Serving a bolt that has state.

The host numbers the keys. Each step carries the state that it left, so the last
step of a key is also the copy that a failed call's changes are undone from.
"""

from __future__ import annotations

import gc
import operator
from collections.abc import Callable
from typing import Any

from topohost import _stored
from topohost._api import Reject
from topohost._bolt import BoltRunner
from topohost._call import compile_calls
from topohost._steps import SCALARS
from topohost._wire import FRAME_BYTES, Wire

LARGE_STEP = 1 << 14
FETCHED_KEYS = 128  # Few enough to stay in the processor's cache until they are used.

LOOP = f"""
def run(rows):
    for slot, state, {{names}} in rows:
        try:
            result = {{call}}
            if {{is_plain}}:
                try:
                    step = exactly([state, {{emitted}}])
                except Exception:
                    step = with_state(state, result)
            else:
                step = with_state(state, result)
            if len(step) > {LARGE_STEP}:
                make_room(step)
            saved[slot] = step
            append(step)
            continue
        except Exception as error:
            failure = error
        append(retry_slot(failure, call, slot, ({{names}})))
"""
# The usual results are encoded in one call with the state, unless that finds a type to convert.
IS_PLAIN = "(kind := type(result)) in plain_kinds"
EMITTED = "[*result] if kind is tuple else None if result is None else [result]"


class KeyedRunner(BoltRunner):
    def __init__(self, wire: Wire, function: Callable[..., Any], opening: dict[str, Any]) -> None:
        self.states: list[dict[Any, Any]] = []
        self.saved: list[bytes] = []
        self.empty = wire.codec.encoder()([{}])
        self.exactly = wire.codec.exact_encoder()
        self.encode_state = _stored.encoder(wire.codec)
        self.unsent = 0
        super().__init__(wire, function, opening)

    def compile(self, function: Callable[..., Any], binding: dict[str, Any]) -> Any:
        scope = {
            "append": self.wire.steps.append,
            "exactly": self.exactly,
            "plain_kinds": {type(None), *((tuple, *SCALARS) if self.steps.fields else ())},
            "saved": self.saved,
            "with_state": self.with_state,
            "make_room": self.make_room,
            "retry_slot": self.retry_slot,
        }
        is_plain = IS_PLAIN if self.exactly else "False"
        return compile_calls(
            function, binding, scope, LOOP, "state, ", is_plain=is_plain, emitted=EMITTED
        )["run"]

    def process(self, message: dict[str, Any]) -> None:
        self.take_keys(keys := message["keys"])
        run, columns = self.loops[message["input"]], [iter(c) for c in message["columns"]]
        for start in range(0, message["count"], FETCHED_KEYS):
            slots = keys["slots"][start : start + FETCHED_KEYS]
            run(self.wire.timings.of(zip(slots, self.fetch(slots), *columns, strict=False)))

    def fetch(self, slots: list[int]) -> tuple[dict[Any, Any], ...]:
        """Return the slots' states, and touch all that their steps will touch.

        With many keys a step mostly waits for memory. In these tight loops the waits overlap.
        """
        pick = operator.itemgetter(*slots, 0)  # With a lone slot it would give no tuple.
        states: tuple[dict[Any, Any], ...] = pick(self.states)
        pick(self.saved)
        gc.get_referents(*states)
        return states

    def take_keys(self, keys: dict[str, Any]) -> None:
        states, saved, encode = self.states, self.saved, self.steps.encode
        if keys["forget"]:
            del states[:], saved[:]
        for slot, stored, _, _ in keys["load"]:
            state, copy = (_stored.load(stored), encode([stored])) if stored else ({}, self.empty)
            if slot == len(states):
                states.append(state)
                saved.append(copy)
            else:
                states[slot], saved[slot] = state, copy

    def with_state(self, state: dict[Any, Any], result: Any) -> bytes:
        """Encode a step: first the result, because a generator changes the state as it runs."""
        step = self.steps.nothing if result is None else self.steps.step(result)
        return self.wire.codec.join(self.encode_state(state), step)

    def unchanged(self, step: bytes, *times: Any) -> bytes:
        return self.wire.codec.join(self.steps.nothing, step, times)

    def make_room(self, step: bytes) -> None:
        """Keep large steps from piling up."""
        if len(step) > self.wire.max_message - LARGE_STEP:
            raise Reject(self.wire.too_large())
        if (unsent := self.unsent + len(step)) > FRAME_BYTES:
            self.wire.flush()
        self.unsent = unsent % FRAME_BYTES

    def undo(self, slot: int) -> None:
        self.states[slot].clear()
        self.states[slot].update(_stored.load(self.wire.codec.decode(self.saved[slot])[0]))

    def retry_slot(
        self, error: Exception, call: Callable[..., Any], slot: int, row: tuple[Any, ...]
    ) -> bytes:
        def attempt() -> bytes:
            self.undo(slot)
            state = self.states[slot]
            self.make_room(step := self.with_state(state, call(state, *self.untouched(row))))
            self.saved[slot] = step
            return step

        outcome = self.retry(error, attempt)
        if isinstance(outcome, bytes):
            return outcome
        self.undo(slot)
        return self.unchanged(self.steps.failure(outcome))
