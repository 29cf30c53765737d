"""Taking a run step by step."""

from __future__ import annotations

import datetime
from collections.abc import Iterable, Sequence
from types import TracebackType
from typing import Any

from topohost._api import EPOCH, MILLISECOND
from topohost._declare import DEFAULT_STREAM
from topohost.testing._errors import DeadLettersError, RunError, TopologyError, Unknown
from topohost.testing._host import Host
from topohost.testing._inputs import Input
from topohost.testing._result import Result

LATEST = datetime.datetime(2200, 1, 1, tzinfo=datetime.timezone.utc)


class Run(Result):
    """A topology that is running, as `start` returns it.

    Each step returns when all that follows from it has been processed. Use it in a `with`
    statement, which finishes it, or across a notebook's cells, and then call `finish` or `close`.
    """

    def __init__(self, now: datetime.datetime, expect_dead_letters: bool) -> None:
        super().__init__()
        self._now = milliseconds(now)
        self._expect_dead_letters = expect_dead_letters
        self._given: dict[str, list[str] | None] = {}  # With the names that fields= gives.
        self._final = False  # The host has sent all that it had stored.
        self._host = Host()
        self._read_log = self._host.log.text

    def __enter__(self) -> Run:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        __tracebackhide__ = True
        try:
            if kind is None and self._host.close.alive:
                self.finish()
        finally:
            self.close()

    @property
    def now(self) -> datetime.datetime:
        """The topology's time, which only `advance` moves."""
        return EPOCH + self._now * MILLISECOND

    def send(self, spout: str, rows: Any, *, stream: str = DEFAULT_STREAM) -> None:
        """Emit more rows from a spout that `start` was given an input for.

        Watermarks then move as far as the rows allow, so these can make later ones late.
        """
        __tracebackhide__ = True
        self._send(Input(spout, rows, self._given.get(spout)), stream, hold=False)

    def advance(
        self,
        by: datetime.timedelta | None = None,
        /,
        *,
        days: float = 0,
        hours: float = 0,
        minutes: float = 0,
        seconds: float = 0,
        to: datetime.datetime | None = None,
    ) -> None:
        """Move the clock on, by a length of time or `to` a time. One with no zone is in UTC.

        Each timer, tick, expiry and end of a window on the way takes effect at its own time.
        """
        __tracebackhide__ = True
        length = datetime.timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)
        if by is not None and not isinstance(by, datetime.timedelta):
            raise TypeError(f"say what {by!r} is, as in advance(minutes=5) or advance(to=a_time)")
        if to is not None and (by or length):
            raise TypeError("advance takes a length of time or to=, not both")
        target = milliseconds(to or self.now + length + (by or datetime.timedelta()))
        if target < self._now:
            raise ValueError(f"the clock is at {self.now}, and cannot go back")
        self._now = target
        self._ask({"command": "advance", "to": target})

    def finish(self) -> Result:
        """End the input, as at the end of `--once`, and stop. The results can still be read.

        Open windows are emitted as they stand, and ticks are called a last time.
        """
        __tracebackhide__ = True
        if not self._final:
            self._ask({"command": "finish"})
        return self

    def close(self) -> None:
        """Stop without finishing. Outputs and dead letters can still be read."""
        self._host.close()

    def _open(
        self,
        opening: dict[str, Any],
        cells: list[Any],
        inputs: Iterable[Input],
        fields: dict[str, list[str]],
    ) -> None:
        __tracebackhide__ = True
        self._given = {spout: fields.get(spout) for spout in opening["given"]}
        self._ask(opening, self._encode(cells, "the tables' cells"))
        self._ask({"command": "settle", "hold": True})
        for data in filter(len, inputs):
            self._send(data, DEFAULT_STREAM, hold=True)

    def _send(self, data: Input, stream: str, *, hold: bool) -> None:
        __tracebackhide__ = True
        streams = self._component(data.spout)["streams"]
        if data.spout not in self._given:
            raise ValueError(
                f"only a spout that start() has an input for can be sent to, "
                f"as in start(topology, {{{data.spout!r}: []}})"
            )
        if stream not in streams:
            raise Unknown(f"stream of {data.spout!r} called", stream, streams)
        body = self._encode(data.tuples(streams[stream]), repr(data.spout))
        self._ask({"command": "send", "name": data.spout, "stream": stream, "hold": hold}, body)

    def _encode(self, rows: Sequence[Any], owner: str) -> bytes:
        encode = self._codec.encoder()
        try:
            return encode(rows)
        except (TypeError, ValueError, OverflowError):
            for number, row in enumerate(rows, 1):
                try:
                    encode(row)
                except (TypeError, ValueError, OverflowError) as error:
                    raise TypeError(f"row {number} of {owner}: {error}") from None
            raise

    def _ask(self, request: dict[str, Any], body: bytes = b"") -> None:
        __tracebackhide__ = True
        self._check_running()
        try:
            reply = self._host.ask(request, body)
            letters, error = self._take(reply), reply.get("error", "")
            if error or request["command"] == "finish":
                self._read_files()
                self._final = True
                self.close()
        except BaseException:  # Such as Ctrl-C, after which the reply would answer the next step.
            self.close()
            raise
        if letters and not self._expect_dead_letters:
            raise DeadLettersError(letters, error)
        if error:
            raise TopologyError(error) if reply.get("mistake") else RunError(error)

    def _refresh(self, request: dict[str, str]) -> None:
        if not self._final:
            self._ask(request)

    def _refresh_files(self) -> None:
        if not self._final:
            self._check_running()
            self._read_files()

    def _check_running(self) -> None:
        if not self._host.close.alive:
            raise RunError(f"the run has {'ended' if self._final else 'been stopped'}")


def milliseconds(time: datetime.datetime) -> int:
    if not isinstance(time, datetime.datetime):
        raise TypeError(f"a time is a datetime, not {time!r}")
    if time.tzinfo is None:
        time = time.replace(tzinfo=datetime.timezone.utc)
    if not EPOCH <= time <= LATEST:
        raise ValueError(f"the clock goes from {EPOCH.year} to {LATEST.year}, not to {time}")
    return (time - EPOCH) // MILLISECOND
